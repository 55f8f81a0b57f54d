"""``tune``: is a tuned rule better, or only overfitted?"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.evaluation.compare import rated_frames, require_spread, seeded
from mosbounds.evaluation.direction import settle_frames
from mosbounds.evaluation.groups import group_notes, resolve_groups
from mosbounds.evaluation.intervals import Calibrated
from mosbounds.evaluation.noise_floor import against_fresh_panels
from mosbounds.evaluation.resampling import Resamples, check_n_resamples
from mosbounds.evaluation.statistics import STATISTICS, merit
from mosbounds.evaluation.tuning.folds import make_folds
from mosbounds.evaluation.tuning.held_out import CrossValidation, Run, measure
from mosbounds.evaluation.tuning.learners import choose_rules, make_learners
from mosbounds.evaluation.tuning.result import Tuning
from mosbounds.evaluation.tuning.search import Choice, GridSearch
from mosbounds.evaluation.verdicts import GAIN_COLUMNS, NOT_SCORED, Evidence, first_twins
from mosbounds.votes.bounds import NoiseBounds, noise_bounds
from mosbounds.votes.noise import estimate_noise
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.errors import InputError, require_choice
from pooling.progress import track
from pooling.rules.specification import format_options

MIN_TRAINING_ITEMS = 5


def tune(
    frames: Any,
    test: SubjectiveTest,
    rules: Any = None,
    *,
    groups: Any = None,
    grids: Mapping[str, Mapping[str, Any]] | None = None,
    train_groups: Any = None,
    n_folds: int | None = None,
    n_repeats: int = 1,
    fps: Any = None,
    higher_is_better: bool | None = None,
    statistic: str = "srcc",
    mapping: str = "logistic4",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Any = 0,
    method: str = "auto",
    drop_unmatched: bool = False,
) -> Tuning:
    """Tune each rule on training groups, and compare it with its default on held-out groups.

    The protocol leaves one group out, unless ``train_groups`` names the groups to tune on, or
    ``n_folds`` (with ``n_repeats``) asks for k-fold. ``rules`` defaults to every rule that has a
    grid, plus ``"cnan"`` and ``"blend"``, which are learned. ``grids`` maps a rule to its
    parameters' values, and replaces its default grid. Other options are as in :func:`compare`.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study("percentile(p=50)")
    >>> grids = {"percentile": {"p": [5, 20, 50, 100]}}
    >>> result = tune(study.frames, study.test, "percentile", grids=grids)
    >>> result.table.loc["percentile", ["default", "chosen", "verdict"]].tolist()
    ['p=5', 'p=50', 'better']
    """
    require_choice("statistic", statistic, STATISTICS)
    # Only these stay monotone beyond the training range.
    require_choice("mapping", mapping, ["logistic4", "linear"])
    check_n_resamples(n_resamples)
    frames, test = rated_frames(frames, test, fps, higher_is_better, drop_unmatched)
    searched, learned = choose_rules(rules)
    if "blend" in learned or any(spec.needs_direction for spec in searched.values()):
        frames = settle_frames(frames, test)
    labels, (seed, generator) = resolve_groups(test, groups), seeded(rng)
    protocol, repeats = make_folds(labels, train_groups, n_folds, n_repeats, generator)
    if min((~fold).sum() for folds in repeats for fold in folds) < MIN_TRAINING_ITEMS:
        raise InputError(f"Every fold needs at least {MIN_TRAINING_ITEMS} training items.")
    mos = estimate_noise(test, method).mos
    validation = CrossValidation(mos, repeats, mapping, statistic)
    tested = validation.tested
    require_spread(mos[tested], "linear")
    bounds = noise_bounds(test.subset(tested), method, confidence_level=confidence_level, rng=seed)
    learners, problems = make_learners(frames, searched, learned, grids or {})

    means = Choice({}, np.array([clip.values.mean() for clip in frames.values()]))
    baseline, tuned, defaults = validation.run_fixed(means), {}, {}
    for name, learner in track(learners.items(), "Tuning"):
        tuned[name], defaults[name] = (
            validation.run(learner.fit),
            validation.run_fixed(learner.default),
        )
    # What to use from now on: fitted on everything, unless the user set training groups aside.
    final = np.ones(len(mos), dtype=bool) if tested.all() else ~tested
    chosen = [learner.fit(final, mos[final]) for learner in learners.values()]

    resamples = Resamples.bootstrap(pd.factorize(labels[tested])[0], n_resamples, generator)
    runs = [*tuned.values(), *defaults.values(), baseline]
    evidence = _evidence(
        statistic, runs, bounds, Calibrated(resamples, confidence_level, test.scale.span), generator
    )
    table = pd.DataFrame(
        {
            "default": [format_options(learner.default.options) for learner in learners.values()],
            "chosen": [format_options(choice.options) for choice in chosen],
            "stability": [
                _stability(run, pick) for run, pick in zip(tuned.values(), chosen, strict=True)
            ],
            "train_default": [run.training for run in defaults.values()],
            "train_tuned": [run.training for run in tuned.values()],
        }
    ).join(_held_out_columns(evidence, _predicts_mos(runs, mos[tested], evidence.method)))
    searches = {name: each for name, each in learners.items() if isinstance(each, GridSearch)}
    table = _finish(table.set_axis(list(learners)), statistic, searches, problems)
    settings = {
        "protocol": protocol,
        "statistic": statistic,
        "mapping": mapping,
        "groups": str(labels.name),
        "n_groups": resamples.n_groups,
        "n_items": int(tested.sum()),
        "n_resamples": resamples.n_drawn,
        "confidence_level": confidence_level,
        "rng": seed,
        "method": bounds.method,
        "held_out_mean": float(evidence.resampled[0, -1]),
    }
    notes = [*test.notes, *frames.notes, *bounds.notes, *group_notes(labels[tested])]
    return Tuning(table, bounds, settings, notes, searches, tuned, validation, labels)


def _evidence(
    statistic: str,
    runs: list[Run],
    bounds: NoiseBounds,
    method: Calibrated,
    rng: np.random.Generator,
) -> Evidence:
    """Statistics are averaged over repeats. Averaging predictions would score an ensemble."""
    predicted = np.vstack([run.predicted for run in runs]).T

    def over_repeats(values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values), len(runs), -1).mean(axis=2)

    return Evidence(
        statistic,
        over_repeats(measure(statistic, predicted, bounds.scores.mos, method.resamples)),
        method,
        over_repeats(against_fresh_panels(statistic, predicted, bounds.scores, rng)),
        bounds.scores.degrees_of_freedom,
        first_twins(np.column_stack([run.scores.ravel() for run in runs])),
        np.zeros(len(runs)),
    )


def _predicts_mos(runs: list[Run], mos: np.ndarray, method: Calibrated) -> np.ndarray:
    """Whether each run's held-out SRCC is clearly above 0."""
    srcc = [measure("srcc", run.predicted.T, mos, method.resamples).mean(axis=1) for run in runs]
    return method.interval("srcc", np.column_stack(srcc))[0] > 0


def _judge(
    evidence: Evidence, first: np.ndarray, second: np.ndarray, useful: np.ndarray
) -> pd.DataFrame:
    """Holding groups out makes a useless rule correlate negatively, and beating that is no gain."""
    table = evidence.judge(first, second)
    winner_is_useful = np.where(table["gain"] > 0, useful[first], useful[second])
    table.loc[table["verdict"].isin(["better", "worse"]) & ~winner_is_useful, "verdict"] = (
        "unresolved"
    )
    return table


def _held_out_columns(evidence: Evidence, useful: np.ndarray) -> pd.DataFrame:
    """The runs are the tuned rules, then their defaults, then the mean."""
    n_rules = len(useful) // 2
    tuned, values = np.arange(n_rules), evidence.resampled[0]
    table = _judge(evidence, tuned, tuned + n_rules, useful)[list(GAIN_COLUMNS)]
    over_mean = _judge(evidence, tuned, np.full(n_rules, 2 * n_rules), useful)
    table.insert(0, "held_out_tuned", values[tuned])
    table.insert(0, "held_out_default", values[tuned + n_rules])
    for end in ("", "_low", "_high"):
        table[f"gain_over_mean{end}"] = over_mean[f"gain{end}"]
    return table.assign(verdict_over_mean=over_mean["verdict"])


def _stability(run: Run, chosen: Choice) -> float:
    """The share of folds that chose the same; for a learned rule, how alike the fits are."""
    if chosen.key is not None:
        return Counter(choice.key for choice in run.choices)[chosen.key] / len(run.choices)
    names = list({name for choice in (chosen, *run.choices) for name in choice.options})
    vectors = np.array(
        [
            np.hstack([each.options.get(name, 0) for name in names])
            for each in (chosen, *run.choices)
        ],
        dtype=float,
    )
    lengths = np.linalg.norm(vectors, axis=1)
    both = lengths[1:] * lengths[0]
    cosines = np.where(
        both > 0, vectors[1:] @ vectors[0] / np.maximum(both, 1e-300), lengths[1:] == lengths[0]
    )
    return float(np.clip(cosines, 0, 1).mean())


def _finish(
    table: pd.DataFrame, statistic: str, searches: dict[str, GridSearch], problems: dict[str, str]
) -> pd.DataFrame:
    table = table.iloc[
        np.argsort(-merit(statistic, table["held_out_tuned"].to_numpy()), kind="stable")
    ]
    table = table.reindex(pd.Index([*table.index, *problems], name="rule"))
    notes = {
        name: f"{search.n_undefined} grid point(s) are undefined for some clip, and were left out."
        for name, search in searches.items()
        if search.n_undefined
    }
    table["note"] = [{**notes, **problems}.get(name, "") for name in table.index]
    words = {"verdict": NOT_SCORED, "verdict_over_mean": NOT_SCORED, "default": "", "chosen": ""}
    return table.fillna(words)
