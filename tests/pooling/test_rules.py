import inspect

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import pooling
from pooling.rules.registry import RULES
from tests import literal, real_data

STEP = [95.0] * 270 + [30.0] * 30
clips = st.lists(st.floats(0.5, 10), min_size=1, max_size=80)
SEEK_WORST = [
    *("percentile", "perc1", "perc5", "perc10", "perc20", "worst_window", "hysteresis"),
    *("soft_hysteresis", "cumulative_quality"),
]


def required(name, fps=2):
    return ({"fps": fps} if RULES[name].needs_fps else {}) | (
        {"kernel": [0.2, -0.5, 0.1, 0.3]} if name == "cnan" else {}
    )


def test_every_rule_is_public_and_has_a_literal_definition():
    assert set(RULES) == set(literal.RULES) <= set(pooling.__all__)
    assert len(pooling.DEFAULT_RULES) == 21


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("length", [1, 2, 7, 53, 151])
def test_agrees_with_the_literal_definition_over_its_grid(name, length):
    q = np.random.default_rng(length).uniform(1, 10, length).tolist()
    changes = [
        {key: x} for key, p in RULES[name].parameters.items() if p.grid for x in p.grid(0.5, 80)
    ]
    for change in [{}, *changes]:
        if change == {"p": 0} and name == "exp_weighted_minkowski":
            continue  # the literal formula divides by p
        options = required(name) | change
        assert getattr(pooling, name)(q, **options) == approx(
            literal.RULES[name](q, **options), rel=1e-10
        )


@pytest.mark.parametrize(
    ("rule", "q", "expected"),
    [
        ("mean", STEP, 88.5),
        ("harmonic_mean", STEP, 78.082),
        ("vmaf_harmonic_mean", STEP, 78.36),
        ("median", STEP, 95),
        ("minimum", STEP, 30),
        ("perc5", STEP, 30),
        ("percentile(p=10)", STEP, 30),
        ("perc10", STEP, 88.5),
        ("perc10(method='inverted_cdf')", STEP, 30),
        ("early_dominance", [10, 10, 2], 10),
        ("late_dominance", [10, 10, 2], 2),
        ("increasing_weights", [10, 10, 2], 6),
        ("decreasing_weights", [10, 10, 2], 8.667),
        ("percentile", range(540), 13),
        ("percentile(p=7)", range(100), 3),
        ("vqpooling_temporal", [2, 2, 10, 10], (2 + 6.4) / 1.64),
        ("harmonic_mean", [0, 50], 0),
        ("exp_weighted_minkowski(p=1)", [1] * 180 + [0] * 360, 0.219),
        ("exp_weighted_minkowski(p=1)", [0] * 360 + [1] * 180, 0.463),
        ("last_frames_mean", range(540), 269.5),
        ("cumulative_quality", range(540), 269.5),
    ],
)
def test_worked_values(rule, q, expected):
    assert pooling.pool({"a": list(q)}, rule, fps=120).iloc[0, 0] == approx(expected, abs=6e-4)


@real_data.needs_data
def test_real_vmaf_series():
    expected = pd.read_csv(real_data.EXPECTED / "pooled_test_1.csv", index_col=0)
    scores = pooling.pool(real_data.avt_frames()).loc[expected.index, expected.columns]
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES)
@given(q=clips)
def test_lies_between_the_extremes_and_keeps_a_constant(name, q):
    rule, slack = getattr(pooling, name), 1e-5 if name == "combined_jod" else 1e-9
    slack *= 200 if name == "combined_jod" else 1  # the tool's own offset powers are that inexact
    assert min(q) - slack <= rule(q, **required(name)) <= max(q) + slack
    assert rule([q[0]] * len(q), **required(name)) == approx(q[0], abs=slack)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rule",
    [
        *("minkowski(p=1)", "percentile(p=100)", "worst_window(window=100)", "cnan(kernel=[0, 0])"),
        *("last_frames_mean(duration=100)", "cumulative_quality", "late_dominance(n_segments=1)"),
        *("exp_weighted_minkowski(p=1, tau=1e15)", "soft_hysteresis(n_frames=1)"),
    ],
)
@given(q=clips)
def test_reduces_to_the_mean(rule, q):
    assert pooling.pool({"a": q}, rule, fps=2).iloc[0, 0] == approx(np.mean(q))


@pytest.mark.parametrize("name", SEEK_WORST)
@given(q=clips)
def test_mirrored_scores_mirror_the_result(name, q):
    rule, options = getattr(pooling, name), required(name, fps=1)
    assert 11 - rule(11 - np.array(q), higher_is_better=False, **options) == approx(
        rule(q, **options)
    )


def test_vqpooling_weighs_the_high_group_fully_when_lower_is_better():
    q = [1, 2, 1.5, 8, 9]
    assert pooling.vqpooling_temporal(q, higher_is_better=False) == approx(
        literal.vqpooling_temporal(q, False)
    )
    assert pooling.minimum(q, higher_is_better=False) == 1


def test_extreme_powers_reach_the_extremes_without_overflow():
    q = [20, 100, 60]
    assert [pooling.minkowski(q, p=p) for p in (1e9, -1e9)] == approx([100, 20])
    assert pooling.minkowski(q, p=1e-13) == approx(literal.minkowski(q, 0))
    assert pooling.exp_weighted_minkowski(q, fps=1, p=3, normalize=False) == approx(
        literal.exp_weighted_minkowski(q, 1, p=3, normalize=False)
    )


def test_axis_and_dim():
    values = np.random.default_rng(0).uniform(1, 9, (3, 20))
    expected = [literal.hysteresis(list(row), 2) for row in values]
    assert pooling.hysteresis(values.T, fps=2, axis=0) == approx(expected)
    array = xr.DataArray(values.T, dims=("t", "clip"), coords={"clip": list("abc")})
    assert pooling.hysteresis(array, fps=2, dim="t").sel(clip="b") == approx(expected[1])
    assert inspect.signature(pooling.hysteresis).parameters["tau"].kind.name == "KEYWORD_ONLY"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pooling.minkowski([9, -1]), "needs scores of 0 or more"),
        (lambda: pooling.vmaf_harmonic_mean([9, -1]), "above -1"),
        (lambda: pooling.combined_jod([11]), "at most 10"),
        (lambda: pooling.mean([1, np.nan]), "frame 1 is nan"),
        (lambda: pooling.mean(np.ma.array([1, 2], mask=[0, 1])), "frame 1 is nan"),
        (lambda: pooling.hysteresis([1]), "needs the frame rate"),
        (lambda: pooling.hysteresis([1], fps=0), "fps must be a positive"),
        (lambda: pooling.percentile([1], p=101), "from 0 to 100"),
        (lambda: pooling.percentile([1], k=5), "no option 'k'"),
        (lambda: pooling.cnan([1]), "needs kernel"),
        (lambda: pooling.segment_weighted([1], weights=[0, 0]), "not all 0"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(pooling.InputError, match=message):
        call()


def test_curves_are_behind_their_rules():
    q = np.random.default_rng(0).uniform(1, 5, 170).tolist()
    assert pooling.quality_curve(q, "hysteresis(tau=3)", fps=2).mean() == approx(
        literal.hysteresis(q, 2, 3)
    )
    prefixes = [literal.cumulative_quality(q[: t + 1], 2) for t in range(len(q))]
    assert pooling.quality_curve(q, "cumulative_quality", fps=2).tolist() == approx(prefixes)
    assert pooling.worst_stretch([1, 9, 8, 1], fps=2, window=1, higher_is_better=False) == (
        0.5,
        1.5,
        8.5,
    )


@pytest.mark.parametrize("weights", [(0.31, 0.37, 0.31, 0.01), (1, 2, 3, 4)])
def test_cumulative_quality_with_other_weights(weights):
    q = np.random.default_rng(0).uniform(1, 5, 200).tolist()
    prefixes = [literal.cumulative_quality(q[: t + 1], 2, weights) for t in range(len(q))]
    assert pooling.cumulative_quality(q, fps=2, weights=weights) == approx(prefixes[-1])
    curve = pooling.quality_curve(q, f"cumulative_quality(weights={weights})", fps=2)
    assert curve.tolist() == approx(prefixes)
    for wrong in ([1, 1, 1], [0, 0, 0, 0], [-1, 1, 1, 1]):
        with pytest.raises(pooling.InputError, match="four weights"):
            pooling.cumulative_quality(q[:3], fps=2, weights=wrong)
