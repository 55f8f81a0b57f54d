"""A simulated study whose viewers follow a known pooling rule."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Note
from mosbounds.base.seeds import Seed
from mosbounds.tables.files import PathLike
from mosbounds.votes.paired.simulation import simulate_pairs
from mosbounds.votes.simulated_systems import simulate_systems
from mosbounds.votes.simulation import simulate_test
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.batch import pool
from pooling.frames import Frames, checked_frames
from pooling.rules.specification import RuleLike, specify

_PAIRED_SOURCES = 6
_STUDY_FILE = """\
# A simulated study, for `mosbounds benchmark`. Paths start from this file's folder.
# Options above the first test hold for every test.
logs = "logs"
fps = {fps:g}
items = "items.csv"
groups = "src"
rules = ["perc5", "hysteresis", "worst_window"]

[tests.lab]
votes = "votes.csv"

[tests.crowd]
votes = "crowd_votes.csv"
"""


@dataclass(frozen=True)
class SimulatedStudy:
    """Per-frame scores, votes, and the ``rule`` that the simulated viewers follow.

    Examples
    --------
    >>> import os
    >>> simulate_study(n_sources=2, n_encodes=3).write("study")
    >>> print(*sorted(os.listdir("study")))
    crowd_votes.csv items.csv logs pairs.csv scores.csv study.toml systems.csv votes.csv
    """

    frames: Frames
    test: SubjectiveTest
    rule: str

    def write(self, folder: PathLike) -> None:
        """Save libvmaf-style logs, wide votes, item attributes and scores into a new folder.

        ``study.toml`` lists this test and a second, by a smaller panel on half of the sources.
        ``systems.csv`` is a listening test of its own, on two scales, and ``pairs.csv`` has
        paired comparisons of the first sources' clips.
        """
        folder = Path(folder)
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Name a new folder.") from None
        (folder / "logs").mkdir()
        for name, clip in self.frames.items():
            frames = [{"frameNum": i, "metrics": {"vmaf": q}} for i, q in enumerate(clip.values)]
            log = json.dumps({"version": "simulated", "frames": frames})
            (folder / "logs" / f"{name}_vmaf.json").write_text(log)
        items = self.test.items
        half = items["src"].unique()[: max(2, items["src"].nunique() // 2)]
        crowd = simulate_test(
            items["quality"][items["src"].isin(half)], n_votes=8, rater_bias=0.5, rng=1
        )
        for name, test in (("votes.csv", self.test), ("crowd_votes.csv", crowd)):
            assert test.votes is not None
            votes = test.votes.pivot_table("vote", "item", "rater", sort=False)
            people = (
                votes
                if test is self.test
                else votes.rename(columns=lambda x: x.replace("rater", "worker"))
            )
            people.to_csv(folder / name, float_format="%g")
        (folder / "study.toml").write_text(
            _STUDY_FILE.format(fps=next(iter(self.frames.values())).fps)
        )
        self.test.items[["src"]].to_csv(folder / "items.csv")
        pool(self.frames, ["mean", "perc5", "worst_window"]).to_csv(folder / "scores.csv")
        _listening_test().to_csv(folder / "systems.csv", index=False, float_format="%g")
        _choices(items).to_csv(folder / "pairs.csv", index=False)


def _choices(items: pd.DataFrame) -> pd.DataFrame:
    quality = items["quality"].to_numpy().reshape(items["src"].nunique(), -1)
    trials = simulate_pairs(quality[:_PAIRED_SOURCES] - 5, n_raters=8).trials
    winner = trials["first"].where(trials["first_wins"] == 1, trials["second"])
    return trials[["rater", "src", "first", "second"]].assign(winner=winner)


def _listening_test() -> pd.DataFrame:
    quality, naturalness = (simulate_systems(rng=seed) for seed in (0, 1))
    assert quality.votes is not None and naturalness.votes is not None
    votes = quality.votes.join(quality.items[["system", "content"]], on="item")
    scales = {"quality": votes["vote"], "naturalness": naturalness.votes["vote"]}
    return votes[["rater", "system", "content"]].assign(**scales)


def simulate_study(
    rule: RuleLike | None = "worst_window",
    *,
    n_sources: int = 12,
    n_encodes: int = 10,
    n_raters: int = 24,
    duration: float = 20,
    fps: float = 15,
    rho: float | None = None,
    rng: Seed = 0,
) -> SimulatedStudy:
    """Simulate VMAF-like clips with dips, and five-point votes that follow ``rule``.

    The metric misjudges each source and each clip a little, and raters have biases.

    Parameters
    ----------
    rule
        What the viewers follow. With None, the votes have nothing to do with the frames.
    n_sources, n_encodes, n_raters
        The sources, the clips made from each, and the raters, who all vote on every clip.
    duration, fps
        Each clip's seconds, and its frames a second.
    rho
        As in :func:`simulate_test`.
    rng
        A seed or a generator.

    Returns
    -------
    SimulatedStudy
        The frames and the test.

    Examples
    --------
    >>> study = simulate_study("percentile(p=20)", n_sources=6)
    >>> len(study.frames), study.rule
    (60, 'percentile(p=20)')
    """
    rng = np.random.default_rng(rng)
    sources = np.repeat([f"source{i + 1:02}" for i in range(n_sources)], n_encodes)
    names = [f"{source}_encode{i % n_encodes + 1:02}" for i, source in enumerate(sources)]
    seconds = np.arange(max(1, round(duration * fps))) / fps
    clips = checked_frames({name: _clip(seconds, rng) for name in names}, fps, None)
    label = "no rule" if rule is None else specify(rule).label
    felt = rng.uniform(20, 95, len(names)) if rule is None else pool(clips, [rule]).to_numpy()[:, 0]
    felt = felt + np.repeat(rng.normal(0, 2, n_sources), n_encodes) + rng.normal(0, 2, len(names))
    quality = pd.Series(1 + 4 / (1 + np.exp((np.median(felt) - felt) / 14)), names)
    test = simulate_test(quality, n_votes=n_raters, rater_bias=0.3, rho=rho, rng=rng)
    test.items["src"] = sources
    note = f"Simulated study, not real data: its viewers follow {label}."
    test.notes.insert(0, Note(note, "simulated"))
    return SimulatedStudy(clips, test, label)


def _clip(seconds: Floats, rng: np.random.Generator) -> Floats:
    knots = np.arange(0, seconds[-1] + 2, 2)
    q = rng.uniform(50, 95) + np.interp(seconds, knots, rng.normal(0, 4, len(knots)))
    for _ in range(rng.integers(4)):
        centre = rng.uniform(0, seconds[-1])
        half_length = np.exp(rng.uniform(-2, 1.3))
        q *= np.where(np.abs(seconds - centre) < half_length, rng.uniform(0.35, 0.85), 1)
    return np.clip(q + rng.normal(0, 1.5, len(q)), 1, 100).round(4)
