"""``tune``: is a tuned rule better, or only overfitted?"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from mosbounds.analyses.direction import settle_frames
from mosbounds.analyses.evaluate import rated_frames
from mosbounds.analyses.noise_bounds import bounds_under
from mosbounds.analyses.tune.folds import make_folds
from mosbounds.analyses.tune.held_out import CrossValidation, as_candidates
from mosbounds.analyses.tune.learners import choose_rules, make_learners
from mosbounds.analyses.tune.result import Tuning
from mosbounds.analyses.tune.search import Choice, GridSearch
from mosbounds.analyses.tune.table import tuning_table
from mosbounds.base import InputError, Note, Seed, track
from mosbounds.inference.draws import draw
from mosbounds.inference.groups import group_notes, resolve_factors
from mosbounds.inference.options import Options
from mosbounds.statistics.mappings.curve import require_spread
from mosbounds.votes.bare import TestLike
from mosbounds.votes.subjective_test import ByItem
from mosbounds.votes.target import Borrowed
from pooling.containers import FramesLike
from pooling.frames import Rates
from pooling.rules.specification import RulesLike

MIN_TRAINING_ITEMS = 5


def tune(
    frames: FramesLike,
    test: TestLike,
    rules: RulesLike | None = None,
    *,
    grids: Mapping[str, Mapping[str, Iterable[object]]] | None = None,
    train_groups: str | int | Iterable[str | int] | None = None,
    n_folds: int | None = None,
    n_repeats: int = 1,
    fps: Rates | str | None = None,
    higher_is_better: bool | None = None,
    groups: ByItem | None = None,
    statistic: str = "srcc",
    mapping: str = "logistic4",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    interval: str = "calibrated",
    method: str = "auto",
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    adjust: str = "holm",
    margin: float | None = None,
    drop_unmatched: bool = False,
) -> Tuning:
    """Tune each rule on training groups, and compare it with its default on held-out groups.

    Parameters
    ----------
    frames
        Per-frame scores by item: the result of ``read_logs``, a path of logs, a mapping of arrays,
        a long DataFrame or a DataArray.
    test
        The result of :func:`~mosbounds.read_votes`.
    rules
        By default every rule that has a grid, plus ``"cnan"`` and ``"blend"``, which are learned.
    grids
        Maps a rule to its parameters' values, and replaces its default grid.
    train_groups
        The groups to tune on; the rest are held out. By default each is left out in turn.
    n_folds, n_repeats
        Ask for k folds of whole groups instead, so many times over.
    fps, higher_is_better, drop_unmatched
        As in :func:`evaluate`.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`compare`.
    adjust, margin
        As in :func:`compare`.

    Returns
    -------
    Tuning
        Its ``table`` has a row per rule, best first on the held-out groups.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study("percentile(p=50)")
    >>> grids = {"percentile": {"p": [5, 20, 50, 100]}}
    >>> result = tune(study.frames, study.test, "percentile", grids=grids)
    >>> result.table.loc["percentile", ["default", "chosen", "verdict"]].tolist()
    ['p=5', 'p=50', 'better']
    """
    options = Options.among(locals())
    clips, test = rated_frames(frames, test, fps, higher_is_better, drop_unmatched)
    searched, learned = choose_rules(rules)
    if "blend" in learned or any(spec.needs_direction for spec in searched.values()):
        clips = settle_frames(clips, test)
    labels, generator = resolve_factors(test, groups, system)[0], np.random.default_rng(options.rng)
    protocol, repeats = make_folds(labels, train_groups, n_folds, n_repeats, generator)
    if min((~fold).sum() for folds in repeats for fold in folds) < MIN_TRAINING_ITEMS:
        raise InputError(f"Every fold needs at least {MIN_TRAINING_ITEMS} training items.")
    target = options.target(test)
    validation = CrossValidation(target.mos, repeats, mapping, statistic)
    tested = validation.tested
    require_spread(target.mos[tested], "linear")
    bounds = bounds_under(options, test.subset(tested @ target.averaging > 0))
    learners, problems = make_learners(clips, target.averaging, searched, learned, grids or {})

    tuned = {name: validation.run(each.fit) for name, each in track(learners.items(), "Tuning")}
    means = Choice({}, target.averaging @ [clip.values.mean() for clip in clips.values()])
    untuned = [*(learner.default for learner in learners.values()), means]
    runs = [*tuned.values(), *map(validation.run_fixed, untuned)]
    sources = [labels[tested] for labels in options.factors(test)]
    candidates = as_candidates(runs, test.scale, mapping)
    draws = draw(candidates, bounds.target, sources, options, generator, ["srcc"])
    # What to use from now on: fitted on everything, unless the user set training groups aside.
    final = tested if tested.all() else ~tested
    chosen = {name: each.fit(final, target.mos[final]) for name, each in learners.items()}
    searches = {name: each for name, each in learners.items() if isinstance(each, GridSearch)}
    table = tuning_table(draws, runs, chosen, searches, problems)
    settings = replace(
        draws.settings, protocol=protocol, held_out_mean=float(draws[statistic][0, -1])
    )
    notes = [*test.notes, *clips.notes, *bounds.notes, *group_notes(sources, options.over_clips)]
    return Tuning(
        table, bounds, settings, list(map(Note, notes)), searches, tuned, validation, labels
    )
