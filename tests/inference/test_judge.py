import gc

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds.inference.design import Design
from mosbounds.inference.gains import with_few_raters
from mosbounds.inference.judge import judge
from mosbounds.inference.multiplicity import adjusted
from tests import pinned


def test_holm_counts_twins_once_and_leaves_the_collector_as_it_was():
    p = np.array([0.04, 0.001, 0.001, 0.03, 1.0, 0.5])
    holm = adjusted(p, np.array([0, 1, 1, 2, 3, 4]), p < 1, "holm")
    assert holm == approx([0.03 * 3, 0.001 * 4, 0.001 * 4, 0.03 * 3, 1, 0.5])
    assert gc.get_freeze_count() == 0


def test_a_design_is_keyed_by_source():
    design = Design.bootstrap(pd.Series(list("babc")), 100, np.random.default_rng(0))
    assert list(design.labels[design.group]) == list("babc")
    assert list(design.labels[design.counts[design.left_out].argmin(axis=1)]) == list("bac")


def test_draws_are_labelled_and_a_contrast_is_the_mirror_of_its_reverse():
    draws = pinned.evaluated().draws
    assert draws.values.dims == ("resample", "candidate", "statistic")
    forward, backward = judge(
        pinned.evaluated().joint, ["perc5", "mean"], ["mean", "perc5"]
    ).itertuples()
    assert (forward.gain, forward.gain_low) == approx((-backward.gain, -backward.gain_high))
    assert forward.p_adjusted == approx(forward.p_value)  # one pair, so one test


@pytest.mark.parametrize(
    "options",
    [
        {"statistic": "krcc", "rng": 3},
        {"mapping": "linear", "confidence_level": 0.8},
    ],
)
def test_combine_with_options_equals_comparing_with_them(options):
    results = {str(seed): pinned.evaluated(seed) for seed in range(3)}
    pd.testing.assert_frame_equal(mosbounds.combine(results, **options), pinned.combined(**options))
    assert mosbounds.combine(results, baseline="perc5").loc["perc5", "verdict"] == "baseline"


@pytest.mark.parametrize("n_raters", [2, 3])
@pytest.mark.parametrize("level", [0.05, 0.01])
def test_the_degrees_of_freedom_of_few_raters_keep_the_level(n_raters, level):
    """The raters' variance is a chi-square about a true 1, of which independent noise is a part."""
    freedom, quantiles = n_raters - 1, (np.arange(4000) + 0.5) / 4000
    by_raters = stats.chi2.ppf(quantiles, freedom) / freedom
    for independent in (1, 0.5, 0.25, 0.12, 0.06, 0.03, 0.01, 0.003):
        variance, raised = with_few_raters(by_raters, np.full(4000, independent), freedom)
        critical = stats.t.isf(level / 2, raised) * np.sqrt(variance)
        assert 2 * stats.norm.sf(critical).mean() <= 1.1 * level
