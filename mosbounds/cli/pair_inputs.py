"""The options that say how paired comparisons are read and scaled."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import mosbounds
from mosbounds.base import require_choice
from mosbounds.cli.wiring import Text, Texts, comma_list, filters, flag, number_or_text

pairs_flag = partial(flag, panel="Reading paired comparisons")


@dataclass
class PairOptions:
    first: Annotated[Texts, pairs_flag("Names one side's condition; repeat it.", "COLUMN")] = None
    second: Annotated[Texts, pairs_flag("Names the other's.", "COLUMN")] = None
    winner: Annotated[Text, pairs_flag("Holds the outcome.", "COLUMN")] = None
    choices: Annotated[Text, pairs_flag("What the answers mean.", "FIRST,SECOND[,TIE]")] = None
    src: Annotated[Texts, pairs_flag("Names the source; none pools them.", "COLUMN")] = None
    prior: Annotated[Text, pairs_flag("none gives plain maximum likelihood.", "auto|none")] = None

    def choices_in(
        self,
        path: Any,
        *,
        rater: Texts,
        n_votes: Text,
        missing: Text,
        where: Texts,
        sheet: Text,
        encoding: Text,
    ) -> "mosbounds.PairedComparisons":
        return mosbounds.read_pairs(
            path,
            first=self.first or None,
            second=self.second or None,
            winner=self.winner,
            choices=comma_list(self.choices),
            n_votes=number_or_text(n_votes),
            missing=missing,
            rater=rater or None,
            src=self.src or None,
            where=filters(where),
            sheet=sheet,
            encoding=encoding,
        )

    def scaled(
        self, pairs: "mosbounds.PairedComparisons", screen: Text, **options: Any
    ) -> "mosbounds.ScaledPairs":
        options["prior"] = self.prior or "auto"
        if screen:
            require_choice("screening of observers", screen, ["correlation"])
            observers = mosbounds.scale_pairs(pairs, **options).observers
            pairs = pairs.without_raters(observers.index[observers["disagrees"]])
        return mosbounds.scale_pairs(pairs, **options)
