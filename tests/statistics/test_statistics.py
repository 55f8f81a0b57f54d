"""What holds for every statistic that needs only scores and MOS, and for every link."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.statistics.weights import Weights

LITERAL = {
    "plcc": lambda x, y: stats.pearsonr(x, y)[0],
    "srcc": lambda x, y: stats.spearmanr(x, y)[0],
    "krcc": lambda x, y: stats.kendalltau(x, y)[0],
    "rmse": lambda x, y: np.sqrt(np.mean((x - y) ** 2)),
    "mse": lambda x, y: np.mean((x - y) ** 2),
}
each_statistic = pytest.mark.parametrize("name", [k for k, x in STATISTICS.items() if not x.needs])


def data(n_items):
    rng = np.random.default_rng(0)
    mos = rng.uniform(1, 5, n_items).round(1)
    return (mos[:, None] + rng.normal(0.2, 0.6, (n_items, 2))).round(1), mos, rng


@each_statistic
@pytest.mark.parametrize("n_groups", [1, 7, 300])
def test_weights_count_as_repeated_items(name, n_groups):
    x, mos, rng = data(300)
    weights = Weights(np.arange(300) % n_groups, rng.integers(1, 4, (5, n_groups), dtype=np.uint8))
    for counts, found in zip(
        weights.counts, STATISTICS[name](Sample(x, x, mos, weights)), strict=True
    ):
        rows = np.repeat(np.arange(300), counts[weights.group])
        assert found == approx([LITERAL[name](each[rows], mos[rows]) for each in x.T])


@each_statistic
@pytest.mark.parametrize("n_items", [40, 700])
def test_panels_at_once_or_in_turn_leave_out_their_offsets(name, n_items):
    x, mos, rng = data(n_items)
    panels = (mos + rng.normal(0, 0.3, (4, n_items)) + rng.normal(0, 1, (4, 1))).round(1)
    sample = Sample(x, x, panels, Weights.whole(n_items))
    literal = [[LITERAL[name](each - each.mean(), y - y.mean()) for each in x.T] for y in panels]
    assert STATISTICS[name](sample) == approx(np.array(literal))
    assert replace(STATISTICS[name], takes_panels=False)(sample) == approx(np.array(literal))


@pytest.mark.parametrize("name", STATISTICS)
def test_the_link_inverts_rises_with_merit_and_knows_its_slope(name):
    link, z = STATISTICS[name].link, np.linspace(-1, 2, 7)
    assert link.to_z(link.from_z(z)) == approx(z)
    assert link.sign * (link.from_z(z + 1e-6) - link.from_z(z)) / 1e-6 == approx(
        link.slope(z), 1e-4
    )
