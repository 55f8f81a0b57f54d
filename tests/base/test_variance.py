import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

from mosbounds.base.variance import MostCautious, Variance, satterthwaite_df


def of_mean(values):
    return Variance(values.var(ddof=1) / len(values), len(values) - 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_sum_gives_welchs_test(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(1, 3, 4 + seed), rng.normal(0, 1, 11)
    variance, welch = (
        of_mean(first) + of_mean(second),
        stats.ttest_ind(first, second, equal_var=False),
    )
    assert variance.df == approx(welch.df)
    assert variance.p_value(second.mean() - first.mean()) == approx(welch.pvalue)
    assert variance.half_width(0.9) == approx(np.ptp(welch.confidence_interval(0.9)) / 2)


def test_nothing_added_keeps_the_degrees_of_freedom_and_an_unknown_variance_stays_unknown():
    total = Variance([0, 2, np.nan], 5) + Variance(0, 1)
    assert total.df.tolist() == [5, 5, 5]
    assert total.p_value(np.array([0, 0, 1])) == approx([1, 1, np.nan], nan_ok=True)


def test_copies_of_one_estimate_add_no_degrees_of_freedom():
    parts, dfs = np.full((3, 1), 0.7), np.full((3, 1), 5)
    assert satterthwaite_df(parts, dfs) == approx(15)
    assert satterthwaite_df(parts, dfs, overlap=np.ones((3, 3, 1))) == approx(5)


def test_the_jackknife_of_a_mean_is_its_usual_variance():
    values = np.random.default_rng(0).exponential(size=9)
    replicates = np.array([np.delete(values, k).mean() for k in range(9)])
    for given in (replicates, np.append(replicates, np.nan)):
        jackknife = Variance.jackknife(given)
        assert jackknife.value == approx(of_mean(values).value) and jackknife.df == 8
    assert np.isnan(Variance.jackknife(np.array([1, np.nan])).value)


def test_two_way_clustering_is_that_of_statsmodels():
    rng, (rater, content) = np.random.default_rng(1), np.indices((7, 9)).reshape(2, -1)
    votes = rng.normal(size=7)[rater] + rng.normal(size=9)[content] + rng.normal(size=63)
    by_rater, by_content = (of_mean(votes.reshape(7, 9).mean(axis)) for axis in (1, 0))
    both = Variance.two_way(by_rater, by_content, of_mean(votes))
    expected = cov_cluster_2groups(sm.OLS(votes, np.ones(63)).fit(), rater, content)[0].item()
    assert both.value == approx(expected)
    parts = by_rater.value**2 / 6 + by_content.value**2 / 8 + of_mean(votes).value ** 2 / 62
    assert both.df == approx(expected**2 / parts)


def test_a_two_way_variance_is_no_less_than_either_factors():
    both = Variance.two_way(Variance(3, 4), Variance(2, 9), cells=Variance(5, 1))
    assert (both.value, both.df) == (3, 4)


def test_a_smaller_variance_with_fewer_degrees_of_freedom_can_be_the_more_cautious():
    cautious = MostCautious.of(Variance(1, 1), Variance(4, 100))
    assert cautious.stderr == 2
    assert cautious.half_width(0.95) == approx(stats.t.ppf(0.975, 1))
    assert cautious.p_value(np.array(6.0)) == approx(2 * stats.t.sf(6, 1))
