"""compare_systems against ANOVA, t-tests, lme4 and simulated truths."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import mosbounds
from mosbounds import InputError, compare_systems
from mosbounds.analyses.systems.letters import letters
from mosbounds.base.variance import MostCautious, Variance
from mosbounds.inference.systems.bounded_scale import mean_interval
from mosbounds.inference.systems.components import variance_components
from mosbounds.inference.systems.layout import Layout
from mosbounds.noise.scale import as_scale
from tests import real_data
from tests.calibration import listening
from tests.calibration.listening import MUSHRA_LIKE, Votes, complete, design_named, kept, simulated


def drawn(design, means=0, sds=MUSHRA_LIKE, seed=0):
    return simulated(design, sds, np.random.default_rng(seed), means)


def by_number(table):
    return table.rename(index=int).sort_index()


def mean_squares(table):
    """Of a contents-by-raters table: the raters', the contents' and the interaction's."""
    n_contents, n_raters = table.shape
    rest = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    interaction = (rest**2).sum() / (n_contents - 1) / (n_raters - 1)
    return n_contents * table.mean(0).var(ddof=1), n_raters * table.mean(1).var(ddof=1), interaction


def test_a_complete_design_gives_the_two_way_anova_of_each_mean_and_difference():
    votes = drawn(complete(3, 7, 9), [30, 20, 0])
    result, cube = compare_systems(votes.test()), votes.vote.reshape(3, 7, 9)
    for i in range(3):
        raters, contents, both = mean_squares(cube[i])
        row = result.table.loc[str(i)]
        assert row["mos"] == approx(cube[i].mean()) == row["raw_mos"]
        assert row["stderr"] ** 2 * 63 == approx(max(raters + contents - both, raters, contents))
    for (first, second), row in result.pairwise().iterrows():
        difference = cube[int(first)] - cube[int(second)]
        raters, contents, both = mean_squares(difference)
        total = raters + contents - both
        freedom = total**2 / (raters**2 / 8 + contents**2 / 6 + both**2 / 48)
        by_rater, by_content = (stats.ttest_1samp(difference.mean(k), 0) for k in (0, 1))
        joint = 2 * stats.t.sf(abs(difference.mean()) / np.sqrt(total / 63), max(freedom, 6))
        assert row["p_value"] == approx(max(joint, by_rater.pvalue, by_content.pvalue))
        assert row[["here_low", "here_high"]].tolist() == approx(by_rater.confidence_interval())


def test_separate_panels_get_welchs_test():
    design = kept(complete(2, 1, 19), lambda s, c, r: (r < 7) == s)
    votes = drawn(design, [9, 0])
    result = compare_systems(votes.test())
    welch = stats.ttest_ind(*(votes.vote[design[0] == k] for k in (0, 1)), equal_var=False)
    row = result.pairwise().iloc[0]
    # The smaller panel's correction serves both, which is a little cautious.
    assert welch.pvalue <= row["p_here"] <= 1.3 * welch.pvalue
    assert np.isnan(row["p_value"]) and row["verdict"] == "unresolved"
    assert any("share no rater" in note and note.kind == "caution" for note in result.notes)
    assert any("one content cannot show" in note for note in result.notes)


def test_components_are_the_anova_estimates():
    votes = drawn(complete(5, 8, 9), sds=(10, 9, 8, 9, 6, 10))
    cube = votes.vote.reshape(5, 8, 9)

    def mean_square(*axes):
        effect = cube.mean(tuple({0, 1, 2} - set(axes)), keepdims=True)
        for axis in axes:
            effect = effect - effect.mean(axis, keepdims=True)
        return (effect**2).mean() * cube.size / np.prod([cube.shape[x] - 1 for x in axes])

    noise, sr, sc, cr = (mean_square(*x) for x in ((0, 1, 2), (0, 2), (0, 1), (1, 2)))
    rater, content = (
        (mean_square(2) - sr - cr + noise) / 40,
        (mean_square(1) - sc - cr + noise) / 45,
    )
    expected = [rater, content, (sr - noise) / 8, (sc - noise) / 9, (cr - noise) / 5, noise]
    assert compare_systems(votes.test()).components["variance"].tolist() == approx(expected)


def test_components_are_unbiased_on_a_sparse_design():
    design, sds = listening.crowd(6, 30, 25, 5), np.array([10, 9, 8, 9, 7, 10])
    found = [
        variance_components(Layout.of_votes(*design, drawn(design, 0, sds, k).vote))
        for k in range(60)
    ]
    assert np.mean(found, axis=0) == approx(sds**2, rel=0.15)


@pytest.mark.parametrize(
    ("name", "mixed"),
    [
        ("nested, 6 contents each", {"content", "rater_by_content"}),
        ("Latin square", {"rater_by_content"}),
        ("one system, 12 by 8", {"rater", "content", "rater_by_content"}),
    ],
)
def test_components_that_cannot_be_told_apart_are_missing(name, mixed):
    variances = compare_systems(drawn(design_named(name)).test()).components["variance"]
    assert set(variances.index[variances.isna()]) == mixed


def test_a_lenient_panel_does_not_pass_for_a_good_system():
    design = design_named("two panels with an anchor")
    votes = drawn(design, sds=(2, 2, 1, 1, 1, 4))
    lenient = replace(votes, vote=votes.vote + 30 * (design[2] % 2))
    fair, result = (compare_systems(x.test()) for x in (votes, lenient))
    assert np.ptp(result.table["raw_mos"]) > 25
    assert by_number(result.table)["mos"].to_numpy() - 15 == approx(
        by_number(fair.table)["mos"], abs=0.05
    )
    assert set(result.pairwise()["verdict"]) == {"unresolved"}


def test_a_system_is_not_flattered_by_missing_the_hard_contents():
    design = kept(complete(3, 12, 10), lambda s, c, r: (s > 0) | (c < 8))
    votes = drawn(design, sds=(5, 1, 1, 1, 1, 4))
    result = compare_systems(replace(votes, vote=votes.vote - 30 * (design[1] >= 8)).test())
    moved = (
        result.table[["mos", "raw_mos"]] - compare_systems(votes.test()).table[["mos", "raw_mos"]]
    )
    assert np.ptp(moved["raw_mos"]) == approx(10) and np.ptp(moved["mos"]) < 0.5


def test_one_rater_is_no_link_between_panels():
    result = compare_systems(drawn(design_named("two panels, 1 rater in both")).test())
    assert any("too few raters link" in note for note in result.notes)
    assert not any(
        "link" in x for x in compare_systems(drawn(design_named("Latin square")).test()).notes
    )


@pytest.mark.slow
@given(st.integers(0, 10_000), st.floats(0.2, 0.9))
def test_any_design_is_invariant_to_order_units_and_direction(seed, density):
    rng = np.random.default_rng(seed)
    design = kept(complete(3, 5, 6), lambda s, c, r: (rng.random(len(s)) < density) | (c == r % 5))
    votes, order = drawn(design, [0, 20, 40], seed=seed), rng.permutation(design.shape[1])
    other = Votes(design[:, order], 7 - votes.vote[order] / 20, votes.here).test()
    first, second = compare_systems(votes.test()), compare_systems(replace(other, best="low"))
    assert (7 - first.table["mos"] / 20).tolist() == approx(second.table["mos"].tolist())
    assert first.pairs["p_value"].tolist() == approx(
        second.pairs["p_value"].tolist(), rel=1e-3, nan_ok=True
    )
    assert first.pairs["verdict"].tolist() == second.pairs["verdict"].tolist()
    pairs = first.pairwise("none").dropna()
    assert ((pairs["difference_low"] > 0) == (pairs["verdict"] == "better")).all()
    assert (pairs["p_here"] <= pairs["p_value"] + 1e-12).all()


def test_repeating_every_vote_adds_no_certainty():
    votes = drawn(complete(3, 5, 6))
    twice = Votes(np.tile(votes.design, 2), np.tile(votes.vote, 2), votes.here)
    first, second = (compare_systems(x.test()).table for x in (votes, twice))
    assert second["stderr"].tolist() == approx(first["stderr"].tolist())
    assert second["n_votes"].tolist() == [60] * 3


def test_unanimous_votes_are_not_certain():
    design = complete(2, 2, 2)
    result = compare_systems(Votes(design, 5.0 - design[0], np.zeros(2)).test((1, 5)))
    assert result.pairs["verdict"].tolist() == ["unresolved"]
    assert result.table["mos_high"].max() == 5 and result.table["mos_low"].max() < 4.5
    alike = compare_systems(Votes(design, np.ones(8), np.zeros(2)).test((0, 1)), against=0.5)
    assert set(alike.table["verdict"]) == {"unresolved"}


@pytest.mark.parametrize(("adjust", "method"), [("fdr", "fdr_bh"), ("holm", "holm")])
def test_adjustments_and_letters(adjust, method):
    result = compare_systems(drawn(complete(7, 10, 12), np.arange(7) * 7).test(), adjust=adjust)
    pairs = result.pairwise()
    assert pairs["p_adjusted"].tolist() == approx(multipletests(pairs["p_value"], method=method)[1])
    for verdicts, column in (("verdict", "letters"), ("verdict_here", "letters_here")):
        shown = result.table[column].map(set)
        assert [not shown[a] & shown[b] for a, b in pairs.index] == list(
            pairs[verdicts] == "better"
        )
    assert 0 < (pairs["verdict"] == "better").sum() < 21
    assert mosbounds.verdict_matrix(pairs).to_numpy().sum() == 0


@given(st.integers(1, 9), st.floats(0, 1), st.integers(0, 1000))
def test_a_letter_is_shared_exactly_by_those_alike(n, density, seed):
    alike = np.triu(np.random.default_rng(seed).random((n, n)) < density, 1)
    alike |= alike.T | np.eye(n, dtype=bool)
    found = letters(alike)
    assert all(found) and found[0][0] == "a"
    assert all(
        bool(set(found[i]) & set(found[j])) == alike[i, j] for i, j in combinations(range(n), 2)
    )


def test_letters_go_on_past_the_alphabet():
    assert letters(np.eye(54, dtype=bool))[-4:] == ["Y", "Z", "a2", "b2"]


def test_a_margin_shows_equivalence():
    test = mosbounds.simulate_systems({"a": 3, "b": 3, "c": 4}, n_contents=40, n_raters=40)
    assert compare_systems(test, margin=0.3).pairs["verdict"].tolist()[-1] == "equivalent"
    assert compare_systems(test, margin=0.01).pairs["verdict"].tolist()[-1] == "unresolved"


def test_the_inner_end_is_wilsons():
    errors = MostCautious.of(Variance([0.9 * 0.1 / 50]))
    low, high = mean_interval(np.array([0.9]), errors, as_scale((0, 1)), 0.95)
    assert low[0] == approx(proportion_confint(45, 50, method="wilson")[0])
    assert high[0] == approx(proportion_confint(45, 50, method="normal")[1])


def test_comparison_votes_are_judged_against_zero():
    test = mosbounds.simulate_systems({"up": 4, "same": 3, "down": 2.2})
    votes = test.votes.assign(vote=test.votes["vote"] - 3)
    cmos = replace(test, scale=as_scale((-2, 2))).with_votes(votes, "")
    table = compare_systems(cmos, adjust="none").table
    assert table["verdict"].tolist() == ["better", "unresolved", "worse"]
    assert "verdict" not in compare_systems(test).table
    edge = compare_systems(cmos, against=table["mos_low"].iloc[0], adjust="none").table
    assert edge["p_value"].iloc[0] == approx(0.05)
    one = compare_systems(cmos.subset(cmos.items["system"] == "up"), system="none")
    assert "Better than 0: all." in repr(one) and one.pairwise().empty


def test_dmos():
    test = mosbounds.simulate_systems()
    references = test.items.index[test.items["system"] == "natural"]
    differential = compare_systems(mosbounds.dmos(test, references)).table
    against_reference = compare_systems(test).pairwise().loc["natural"]
    assert (5 - differential["mos"]).tolist() == approx(against_reference["difference"].tolist())
    assert differential["stderr"].tolist() == approx(against_reference["stderr"].tolist())
    with pytest.raises(InputError, match="best="):
        compare_systems(replace(test, is_named_dmos=True))


def test_a_table_from_separate_panels_is_a_paired_test_over_contents_and_says_so():
    items = mosbounds.simulate_systems({"a": 3.5, "b": 3}).items
    table = items.reset_index().rename(columns={"vote_var": "variance"})
    result = compare_systems(mosbounds.read_votes(table, panel="separate"))
    paired = stats.ttest_rel(*items["mos"].to_numpy().reshape(2, -1))
    assert result.pairs["p_value"].iloc[0] == approx(paired.pvalue)
    noise = (items["vote_var"] / 20).to_numpy().reshape(2, -1).sum(axis=1) / 144
    assert (result.table["stderr_here"] ** 2).tolist() == approx(noise)
    assert "raters are not known" in repr(result)
    bare = table[["item", "system", "content", "mos"]]
    bare = compare_systems(mosbounds.read_votes(bare, panel="separate"))
    assert bare.pairs[["verdict", "verdict_here"]].iloc[0].tolist() == ["better", "unknown"]
    assert "no answer for these very contents" in " ".join(repr(bare).split())
    with pytest.raises(InputError, match="identities"):
        mosbounds.plan(result, difference=0.1)


@pytest.fixture
def long_table():
    mosbounds.simulate_study(n_sources=2, n_encodes=2).write("s")
    return pd.read_csv("s/systems.csv")


def test_several_scales_as_columns_or_as_rows(long_table):
    scales = ["quality", "naturalness"]
    from_columns = compare_systems(mosbounds.read_scales("s/systems.csv", scales))
    rows = long_table.melt(["rater", "system", "content"], var_name="scale", value_name="vote")
    stacked = mosbounds.read_votes(rows, item=["system", "content", "scale"])
    pd.testing.assert_frame_equal(from_columns.table, compare_systems(stacked).table)
    alone = compare_systems(mosbounds.read_votes(long_table, vote="naturalness"))
    pd.testing.assert_frame_equal(from_columns.pairwise().loc["naturalness"], alone.pairwise())
    assert compare_systems(stacked, by="none").table["n_votes"].max() == 480
    assert list(mosbounds.plan(from_columns, difference=0.3).index.unique()) == scales
    with pytest.raises(InputError, match="read_scales"):
        mosbounds.read_votes(long_table, vote=scales)


def test_columns_are_found_by_name_or_asked_for():
    test = mosbounds.simulate_systems()
    expected = compare_systems(test).table["stderr"].tolist()
    renamed = replace(test, items=test.items.rename(columns={"system": "voice", "content": "line"}))
    with pytest.raises(InputError, match="`system='voice'` makes 5 systems"):
        compare_systems(renamed)
    with pytest.raises(InputError, match="`content='line'` makes 12 contents"):
        compare_systems(renamed, "voice")
    assert (
        compare_systems(renamed, "voice", test.items["content"]).table["stderr"].tolist()
        == expected
    )
    clips = replace(test, items=test.items.rename(columns={"content": "utterance"}))
    assert compare_systems(clips).settings["content"] == "utterance"
    with pytest.raises(InputError, match="system, codec could each"):
        compare_systems(replace(test, items=test.items.assign(codec="x")))
    assert compare_systems(test, content="none").settings["design"] == "nested"
    split = replace(test, items=test.items.assign(rate=[1, 2] * 30))
    assert "natural|2" in compare_systems(split, ["system", "rate"]).table.index


@pytest.mark.parametrize(
    "options", [{"against": 5}, {"adjust": "tukey"}, {"margin": 0}, {"confidence_level": 2}]
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        compare_systems(mosbounds.simulate_systems(), **options)


def test_limits():
    with pytest.raises(InputError, match="limit of 500"):
        compare_systems(drawn(complete(501, 2, 2)).test())
    with pytest.raises(InputError, match="No system has two raters"):
        compare_systems(drawn(complete(3, 4, 1)).test())


@pytest.mark.parametrize(("shape", "scarce"), [((4, 12, 2), "raters"), ((4, 2, 16), "contents")])
def test_the_advice_is_for_what_is_scarce(shape, scarce):
    assert f"More {scarce} would help most" in repr(compare_systems(drawn(complete(*shape)).test()))


def test_a_plan_does_not_rely_on_an_interaction_of_zero():
    pilot = compare_systems(drawn(complete(3, 6, 8), sds=listening.NOISE_ONLY, seed=1).test())
    assert pilot._variances.content_by_system == 0
    assert mosbounds.plan(pilot, difference=2)["contents"].min() > 20


def test_plans_trade_raters_for_contents():
    pilot = compare_systems(mosbounds.simulate_systems())
    plans, finer = (mosbounds.plan(pilot, difference=x) for x in (0.3, 0.15))
    assert plans["contents"].is_monotonic_increasing and plans["raters"].is_monotonic_decreasing
    assert plans["power"].min() >= 0.8 and finer["votes"].min() > 4 * plans["votes"].min()
    assert (
        mosbounds.plan(pilot, difference=0.3, n_systems=30)["raters"].min() > plans["raters"].min()
    )
    sparse = mosbounds.plan(pilot, difference=0.3, votes_per_item=3)
    assert (sparse["votes"] == 15 * sparse["contents"]).all()
    for options in (
        {},
        {"difference": -1},
        {"difference": 1e-5},
        {"difference": 1, "n_systems": 1},
    ):
        with pytest.raises(InputError):
            mosbounds.plan(pilot, **options)


@real_data.needs_data
def test_the_codec_test_against_lme4():
    result = compare_systems(*listening.mushra())
    lme4 = pd.read_csv(real_data.EXPECTED / "systems_codec_mushra.csv", index_col=0)
    assert (result.table["mos"] - lme4["mean"]).abs().max() < 0.3
    assert result.components["sd"].tolist() == approx(MUSHRA_LIKE, abs=0.7)
    by_fdr = compare_systems(*listening.mushra(), adjust="fdr")
    assert [(x.pairs["verdict"] == "better").sum() for x in (result, by_fdr)] == [23, 29]
    assert (
        95
        < result.table.loc["Reference", "mos_low"]
        < result.table.loc["Reference", "mos_high"]
        < 100
    )


def test_a_table_of_mos_allows_for_the_raters_that_it_hides():
    items = mosbounds.simulate_systems({"a": 3.5, "b": 3}).items
    table = items.reset_index().rename(columns={"vote_var": "variance"})
    unstated, shared, separate = (
        compare_systems(mosbounds.read_votes(table, panel=x)) for x in (None, "shared", "separate")
    )
    assert unstated.pairs.equals(shared.pairs)
    interaction = 2 * items["vote_var"].mean() / 3 / 20  # a third of a vote's, over 20 raters
    widened = shared.pairs["stderr"] ** 2 - separate.pairs["stderr"] ** 2
    assert widened.iloc[0] == approx(interaction)


def test_a_plan_counts_every_vote_in_a_cell():
    one = drawn(complete(3, 10, 12)).test()
    votes = pd.concat([one.votes.assign(item=one.votes["item"] + 1000 * k) for k in range(5)])
    five = mosbounds.SubjectiveTest.from_votes(votes, one.scale)
    five.items[["system", "src"]] = one.items.loc[five.items.index % 1000, ["system", "src"]].values
    for test, per_cell in ((one, 1), (five, 5)):
        plans = mosbounds.plan(compare_systems(test), difference=15)
        assert plans["votes"].equals(3 * per_cell * plans["raters"] * plans["contents"])


def test_a_sparse_crowd_is_planned_as_one():
    test = drawn(listening.crowd(4, 60, 80, 4), sds=listening.CROWD_LIKE).test()
    plans = mosbounds.plan(compare_systems(test), difference=0.3)
    assert plans["votes"].equals(4 * 4 * plans["contents"])
    assert plans["votes_per_rater"].tolist() == [12, 6]


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_bare_mos_at_the_end_of_the_scale_has_no_negative_variance():
    table = pd.DataFrame({"system": list("aaabbb"), "src": list("xyzxyz")})
    table = table.assign(mos=[5, 5, 5, 3, 3.5, 4], n_votes=[1, 2, 2, 2, 2, 2])
    assert np.isfinite(compare_systems(mosbounds.read_votes(table)).table["mos_low"]).all()
