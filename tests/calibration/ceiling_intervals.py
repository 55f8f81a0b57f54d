"""The coverage of ceilings' intervals: with few real sources, and with hidden references."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats

import mosbounds
from tests import real_data
from tests.calibration.designs import equal_predictors
from tests.calibration.summaries import FORMS, cut_down
from tests.known import AVT_SOURCE

BOUNDS = ("pcc", "srcc", "krcc", "mse")
# The file, and what finds the source in an item's name.
POPULATIONS = {
    "AVT test 1": ("avt_uhd1/test_1/votes.csv", AVT_SOURCE),
    "AVT test 2": ("avt_uhd1/test_2/votes.csv", AVT_SOURCE),
    "AVT test 4": ("avt_uhd1/test_4/votes.csv", AVT_SOURCE),
    "AVT 8K": ("avt_votes/8k.csv", r"^([^_]*)"),
    "AVT images": ("avt_votes/images.csv", r"^(.*)_1frame"),
    "Netflix": ("nflx/nflx_public_long.csv", r"^([^_]*)"),
    "LIVE-YT-HFR": ("votes/live_yt_hfr.csv", r"^([^_]*)"),
    "MUSHRA": ("votes/codec_mushra.csv", r"^([^|]*)"),
}


@cache
def _population(name):
    path, pattern = POPULATIONS[name]
    test = real_data.votes(path)
    sources = test.items.index.str.extract(pattern, expand=False)
    return replace(test, items=test.items[FORMS["MOS and sd"]].assign(src=sources))


def _six_sources(test, rng):
    """With replacement, so a source that is drawn twice becomes two."""
    source = test.votes["item"].map(test.items["src"])
    parts = [
        test.votes[source == name].assign(src=k, item=lambda x, k=k: f"{k}/" + x["item"])
        for k, name in enumerate(rng.choice(source.unique(), 6))
    ]
    votes = pd.concat(parts)
    drawn = mosbounds.SubjectiveTest.from_votes(votes.drop(columns="src"), test.scale)
    drawn.items["src"] = votes.groupby("item")["src"].first()
    return drawn


def _covers(bounds, name, truth):
    _, low, high = bounds.estimate(name)
    return low <= truth <= high


def _real(n_tests, name):
    test, rng, rows = _population(name), np.random.default_rng(0), []
    truths = {x: mosbounds.noise_bounds(test).estimate(x).value for x in BOUNDS}
    for _ in range(n_tests):
        drawn = _six_sources(test, rng)
        bounds = mosbounds.noise_bounds(drawn)
        row = {f"{x.upper()} %": _covers(bounds, x, truth) for x, truth in truths.items()}
        others = {f"PCC, {x} %": mosbounds.noise_bounds(cut_down(drawn, x)) for x in FORMS}
        others["PCC, items as independent %"] = mosbounds.noise_bounds(drawn, groups="none")
        rows.append(row | {key: _covers(x, "pcc", truths["pcc"]) for key, x in others.items()})
    return {"population": name, "sources": test.items["src"].nunique(), **pd.DataFrame(rows).mean()}


def real_sources(names=tuple(POPULATIONS), n_tests=400, run=map):
    return pd.DataFrame(list(run(partial(_real, n_tests), names)))


DMOS_FORMS = ("votes", "MOS and sd", "bare MOS", "published DMOS and sd")
# Sources, encodes of each, raters, and the standard deviation of their biases.
DMOS_DESIGNS = ((6, 10, 24, 0.35), (12, 8, 15, 0.35), (20, 5, 8, 0.0))


def _as_dmos(form, quality, design, rng):
    """``quality`` is source by item, with the hidden reference first."""
    _, _, n_raters, bias = design
    opinions = quality.reshape(-1, 1) + rng.normal(0, bias, n_raters)
    opinions += rng.normal(0, 0.6, opinions.shape)
    test = mosbounds.read_votes(np.clip(opinions.round(), 1, 5), layout="wide")
    test.items["src"] = np.repeat(np.arange(len(quality)), quality.shape[1])
    references = list(test.items.index[:: quality.shape[1]])
    if form in FORMS:
        return mosbounds.dmos(cut_down(test, form), references)
    test = mosbounds.dmos(test, references)
    if form == "votes":
        return test
    table = test.items[["mos", "vote_var", "n_votes", "src"]].rename(columns={"mos": "dmos"})
    return mosbounds.read_votes(table, (1, 9), best="high")


def _expected_dmos(quality, design):
    sd = np.hypot(0.6, design[-1])
    mean_vote = 1 + sum(stats.norm.sf(step, quality, sd) for step in (1.5, 2.5, 3.5, 4.5))
    return (mean_vote[:, 1:] - mean_vote[:, :1]).ravel() + 5


def _dmos(n_studies, case):
    (form, design), rng, rows = case, np.random.default_rng(1), []
    n_sources, n_encodes, n_raters, _ = design
    for k in range(n_studies):
        quality = np.c_[rng.uniform(4, 4.8, n_sources), rng.uniform(1.2, 4, (n_sources, n_encodes))]
        test, truth = _as_dmos(form, quality, design, rng), _expected_dmos(quality, design)
        # In every other study, the predictors' errors have nothing to do with the source.
        errors = rng.normal(0, 0.3 * (k % 2), (n_sources, 6))[test.items["src"]]
        scores = equal_predictors(truth, errors + rng.normal(0, 0.3, errors.shape))
        scores = pd.DataFrame(scores, test.items.index).rename(columns=str)
        result = mosbounds.compare(scores, test, mapping="linear", n_resamples=20, rng=k)
        is_false = result.table["verdict_here"].isin(["better", "worse"]).any()
        oracle = np.corrcoef(truth, test.values("mos"))[0, 1]
        rows.append([oracle, *result.bounds.estimate("pcc"), is_false])
    oracle, value, low, high, is_false = np.transpose(rows)
    return {
        "form": form,
        "design": f"{n_sources} x {n_encodes}, {n_raters} raters",
        "ceiling's error": value.mean() - oracle.mean(),
        "covered %": np.mean((low <= oracle.mean()) & (oracle.mean() <= high)),
        "false here %": is_false[1::2].mean(),
        "false here, no errors by source %": is_false[::2].mean(),
    }


def hidden_references(forms=DMOS_FORMS, designs=DMOS_DESIGNS, n_studies=1200, run=map):
    cases = [(form, design) for form in forms for design in designs]
    return pd.DataFrame(list(run(partial(_dmos, n_studies), cases)))
