"""A question prints only readings that were tried, and no check is turned off behind it."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds import InputError, read_pairs
from mosbounds.base import Question, Reading, read_or_ask
from tests import real_data
from tests.cli.test_commands import run
from tests.files import write
from tests.hints import asked, hints_in, shell_hints
from tests.votes.test_evidence import is_clean, offered, panel, read


def as_long(votes):
    return votes.rename_axis(columns="rater").stack().rename("vote").reset_index()


def test_a_reading_that_fails_is_not_printed_and_a_further_question_is_followed():
    def read_colour(options, confirmed):
        if options["colour"] is None:
            colours = [Reading(f"it is {x}", {"colour": x}) for x in ("red", "green", "blue")]
            raise Question("Which colour?", [*colours, Reading("", {"other": 1})], "Set `colour=`.")
        if options["colour"] == "red":
            raise InputError("Not red.")
        if options["colour"] == "green" and not options["shade"]:
            answers = [Reading("blue", {"colour": "blue"}), Reading("dark", {"shade": "dark"})]
            raise Question("Which shade?", answers)
        return options["colour"]

    with pytest.raises(InputError) as error:
        read_or_ask(read_colour, {"colour": None, "shade": None}, str.upper, 1)
    assert hints_in(error.value) == [
        ({"colour": "green", "shade": "dark"}, "If it is green, and dark: GREEN."),
        ({"colour": "blue"}, "If it is blue: BLUE."),
    ]
    assert "red" not in str(error.value)


def test_where_nothing_loads_the_next_problem_is_named():
    table = as_long(panel()).rename(columns={"rater": "who"}).astype({"vote": float})
    table.loc[5, "vote"] = 77
    with pytest.raises(
        InputError, match=r"(?s)values of 'who'.*Also.*77 is off the scale"
    ) as error:
        read(table)
    assert not hints_in(error.value)


def test_a_hint_with_commas_and_spaces_can_be_pasted_into_the_shell():
    votes = panel().rename(columns={"ana": "Doe, Ana"})
    write("a.csv", votes.assign(other=np.tile([1, 2, 3, 4], 6)).to_csv())
    first = shell_hints(run("bounds a.csv", 2).stderr)[0]
    assert "192 votes by 8 raters" in run(f"bounds a.csv {first}").stderr


@pytest.mark.slow
@real_data.needs_data
def test_every_real_table_loads_after_one_hint_at_most():
    scales = {"tid2013": (0, 9), "csiq": (0, 1)}
    scales |= dict.fromkeys(("jpegxr", "live_vqa", "sqoe2", "live_vqc"), (0, 100))
    patterns = (
        "*votes/*",
        "nflx/*",
        "p1203/[mr]*",
        "avt_uhd1/*/*[vm]o[ts]*.csv",
        "images/*",
        "speech/*",
        "*/*mos.csv",
        "summeval/votes.csv",
        "ugc_features/*",
        "avt_nvc/*.json",
    )
    paths, followed = {path for x in patterns for path in real_data.DATA.glob(x)}, {}
    for path in sorted(paths):
        given = next(({"scale": x} for name, x in scales.items() if name in str(path)), {})
        given |= real_data.OPTIONS.get(path.name, {})
        try:
            mosbounds.read_votes(path, **given)
        except InputError as error:
            followed[path.stem] = hints_in(error)[0].options
            mosbounds.read_votes(path, **given, **followed[path.stem])
    assert len(paths) == 47
    assert followed == {
        "csiq": {"item": ["image", "dst_type", "dst_lev"]},
        "tid2013": {"stderr": "var"},
        "votes": {"item": ["doc", "system", "aspect"]},
        "agh_ntia": {"where": {"Is_training": "False"}},
        "its4s_agh": {"where": {"Is_training": "False"}},
    }


@pytest.mark.parametrize("options", [{}, {"item": "item"}])
def test_a_column_crossed_with_the_items_is_never_dropped(options):
    table = as_long(panel()).assign(who=lambda x: pd.factorize(x.pop("rater"))[0] + 71.0)
    first, last = offered(table, **options)
    assert first == {"rater": "who"} and read(table, **options, **first).panel.n_raters == 8
    assert not read(table, **options | last).has_raters


def test_a_response_time_is_no_rater():
    table = as_long(panel()).rename(columns={"rater": "who"})
    table["clicks"], table["time_ms"] = np.random.default_rng(0).integers(40, size=(2, len(table)))
    assert offered(table)[0] == {"rater": "who"}
    assert is_clean(read(table.drop(columns=["who", "clicks"])), panel())


def test_several_scales_beside_a_rater_ask_for_the_vote():
    table = as_long(panel()).rename(columns={"vote": "clarity", "rater": "worker_id"})
    table["pauses"] = as_long(panel(1))["vote"]
    assert offered(table) == [{"vote": "clarity"}, {"vote": "pauses"}]
    assert is_clean(read(table, vote="clarity"), panel())


def test_an_export_is_checked_like_any_table():
    scales = {"MOS_SIG": 1, "MOS_BAK": 2, "MOS_OVRL": 0}
    parts = [as_long(panel(seed)).assign(question_type=name) for name, seed in scales.items()]
    table = pd.concat(parts).rename(columns={"item": "file", "rater": "workerid"})
    table["short_file_name"] = table["file"]
    assert is_clean(read(table, **offered(table)[0]), panel())
    assert offered(table, item="file")[0] == offered(table)[0]
    write("p835.csv", table.to_csv(index=False))
    assert run("bounds p835.csv --by question_type").stdout.count("MOS_") >= 3


def webmushra_rows(votes):
    long = as_long(votes)
    trial, stimulus = (long["item"].str.split("_").str[k] for k in (0, 1))
    return (
        long,
        pd.DataFrame({"session_test_id": "t", "email": long["rater"], "trial_id": trial}),
        stimulus,
    )


def test_age_and_gender_name_no_rater():
    long, export, stimulus = webmushra_rows(panel())
    export = export.assign(rating_stimulus=stimulus, rating_score=long["vote"])
    export.insert(1, "gender", np.where(export.pop("email") < "d", "f", "m"))
    export.insert(1, "age", 20 + pd.factorize(long["rater"])[0] // 2)
    test = read(export)
    assert not test.has_raters and set(test.items["n_votes"]) == {8}


def test_webmushras_other_pages():
    votes = panel()
    long, export, stimulus = webmushra_rows(votes)
    likert = read(export.assign(stimuli_rating=" " + long["vote"].astype(str), stimuli=stimulus))
    assert likert.values("mos") == approx(votes.mean(axis=1)) and likert.panel.n_raters == 8
    grades = {"rating_reference_score": 4.5, "rating_non_reference_score": long["vote"]}
    bs1116 = read(
        export.assign(rating_reference="reference", rating_non_reference=stimulus, **grades)
    )
    assert bs1116.values("mos") == approx(votes.mean(axis=1) - 4.5) and bs1116.scale[:2] == (-4, 4)
    answers = np.array(["unknown", "correct", "correct", "undecided", "incorrect", "incorrect"])
    paired = export.assign(
        choice_reference="reference",
        choice_non_reference=stimulus,
        choice_answer=answers[long["vote"]],
    )
    paired.loc[0, "choice_answer"] = "unknown"
    trials = read_pairs(paired).trials
    assert (
        trials["first_wins"].tolist() == np.array([0, 1, 1, 0.5, 0, 0])[long["vote"][1:]].tolist()
    )
    assert (trials["src"].nunique(), trials["rater"].nunique()) == (6, 8)
    with pytest.raises(InputError, match="read_pairs"):
        read(paired)


def test_a_crowd_batch_with_several_votes_a_row():
    long = as_long(panel()).sample(frac=1, random_state=0).sort_values("rater", kind="stable")
    batch = pd.DataFrame({"WorkerId": long["rater"][::3].to_numpy()})
    for k in range(3):
        batch[f"Answer.Q{k + 1}_URL"] = long["item"][k::3].to_numpy() + ".wav"
        batch[f"Answer.q{k + 1}"] = long["vote"][k::3].to_numpy()
    test = read(batch)
    assert test.items["mos"].sort_index().tolist() == approx(panel().mean(axis=1).tolist())
    assert test.panel.n_raters == 8


def summary(decimals=8):
    votes = panel(n_raters=11)
    table = pd.DataFrame({"mos": votes.mean(axis=1), "sd": votes.std(axis=1)})
    return votes, table.round(decimals).reset_index()


@pytest.mark.parametrize("counts", [{}, {"n_votes": 11}])
@pytest.mark.parametrize("factor", [stats.norm.ppf(0.975), stats.t.ppf(0.975, 10)])
@pytest.mark.parametrize("halves", [1, 2])
def test_the_mos_values_show_which_interval_it_is(counts, factor, halves):
    votes, table = summary()
    table["ci"] = halves * factor * table.pop("sd") / np.sqrt(11)
    floor = mosbounds.noise_bounds(read(table, **counts), "data").mse
    assert floor == approx(votes.var(axis=1).mean() / 11)


def test_a_rounded_full_width_is_asked_about():
    votes, table = summary(3)
    table["ci"] = (2 * 1.96 * table.pop("sd") / np.sqrt(11)).round(1)
    assert offered(table) == [{"ci_type": "z_full"}, {"ci_type": "z"}]
    floor = mosbounds.noise_bounds(read(table, ci_type="z_full"), "data").mse
    assert floor == approx(votes.var(axis=1).mean() / 11, rel=0.05)


def test_one_impossible_spread_costs_only_itself():
    _, table = summary(3)
    table.loc[3, ["mos", "sd"]] = 1, 1.5
    first = offered(table, n_votes=11)[0]
    assert read(table, n_votes=11, **first).items["vote_var"].isna().tolist() == list(
        table.index == 3
    )
    with pytest.raises(InputError, match="impossible"):
        read(table.assign(sd=9.0), n_votes=11, ignore_impossible=True)


def test_a_spread_follows_a_mos_with_a_joined_suffix():
    votes, table = summary()
    table = table.rename(columns={"mos": "MOSFull", "sd": "stdFull"}).assign(
        MOSStart=3.0, stdStart=0.5
    )
    assert is_clean(read(table, mos="MOSFull", n_votes=11), votes)


def test_the_mos_is_the_column_within_the_interval():
    _, table = summary(3)
    table = table.rename(columns={"mos": "distortion"}).assign(step=np.arange(24) % 4 + 1)
    half = table.pop("sd")
    table = table.assign(CI_min=table["distortion"] - half, CI_max=table["distortion"] + half)
    assert offered(table, None) == [{"mos": "distortion"}]
    errors = np.sqrt(read(table, None, mos="distortion").values("mos_var"))
    assert errors == approx(half / 1.96, abs=1e-3)


def test_counts_in_a_list_or_in_a_column_are_counts():
    votes = panel()
    counts = [np.bincount(row, minlength=6)[1:].tolist() for row in votes.to_numpy()]
    listed = pd.DataFrame({"item": votes.index, "label": counts})
    assert offered(listed) == [{"layout": "histogram"}]
    assert is_clean(read(listed, layout="histogram"), votes)
    tally = as_long(votes).groupby(["item", "vote"]).size().reset_index(name="count")
    assert is_clean(read(tally), votes)
    assert is_clean(read(as_long(votes).assign(n=8)), votes)


def test_a_subject_may_be_what_is_rated():
    table = (
        panel(n_raters=4).set_axis(["J1", "J2", "J3", "J4"], axis=1).reset_index(names="subject")
    )
    assert is_clean(read(table, **offered(table)[0]), panel(n_raters=4))
    assert is_clean(read(panel().T.reset_index(names="subject")), panel())


@pytest.mark.slow
def test_no_check_refuses_plain_data():
    rng = np.random.default_rng(0)
    biased = np.clip(rng.normal(3, 0.5, (30, 8)) + np.linspace(-1.5, 1.5, 8), 1, 5).round()
    votes = pd.DataFrame(biased, [f"clip{k}" for k in range(30)]).add_prefix("user")
    assert is_clean(read(votes.reset_index(names="item")), votes)
    for seed in range(10):
        votes = panel(seed, top=100).set_axis(range(801, 809), axis=1).astype(float)
        votes[[807, 808]] = (votes[[807, 808]] * 0.99).round(1)
        assert is_clean(read(as_long(votes), (0, 100)), votes)
        assert is_clean(read(votes.add_prefix("user").reset_index(), (0, 100)), votes)
    for seed in range(30):
        table = as_long(panel(seed))
        table[["content", "system"]] = table.pop("item").str.split("_", expand=True)
        table["system"] = table["system"].replace({"q2": "vvc"})
        assert len(read(table).items) == 24


@real_data.needs_data
def test_any_eight_real_raters_load():
    table = pd.read_csv(real_data.DATA / "avt_votes" / "vr_long_2.csv", index_col=0)
    for seed in range(40):
        assert read(table.sample(8, axis=1, random_state=seed).reset_index()).panel.n_raters == 8


def test_a_count_of_choices_is_never_a_flag_or_left_out():
    def wins(table, **options):
        trials = read_pairs(pd.DataFrame(table), **options).trials
        return trials["first_wins"].sum(), trials["n"].sum()

    one = {"A": ["old"], "B": ["new"], "n": [20]}
    assert wins(one | {"wins_A": [1]}) == (1, 20) and wins(one | {"is_A_selected": [1]}) == (20, 20)
    unclear = one | {"A_wins": [1]}
    assert [wins(unclear, **x) for x in asked(wins, unclear)] == [(1, 20), (20, 20)]
    rows = {"rater": list("aabb"), "A": "old", "B": "new", "winner": ["old", "new"] * 2}
    assert wins(rows | {"count": [9, 1, 7, 3]}) == (16, 20)
    with pytest.raises(InputError, match=r"row 2.*number of choices is missing"):
        wins(rows | {"count": [9, None, 7, 3]})
    assert [wins(rows | {"n": 5}, **x) for x in asked(wins, rows | {"n": 5})] == [(2, 4), (10, 20)]
    shares = {
        "A": list("xxyxyz"),
        "B": list("yzzwww"),
        "preference for A": np.array([27, 32, 25, 35, 33, 26]) / 40,
    }
    assert asked(wins, shares) == [{"n_votes": 40}] and wins(shares, n_votes=40) == (178, 240)


def test_the_order_of_answers_is_never_guessed():
    table = pd.DataFrame({"left": "x", "right": "y", "answer": ["left"] * 3 + ["notsure", "right"]})
    as_tie, as_none = asked(read_pairs, table)
    assert read_pairs(table, **as_tie).trials["first_wins"].tolist() == [1, 1, 1, 0.5, 0]
    assert read_pairs(table, **as_none).trials["first_wins"].tolist() == [1, 1, 1, 0]
    for answers in (["links", "egal", "rechts"], [0, 1, 2]):
        with pytest.raises(InputError, match="FIRST,SECOND") as error:
            read_pairs(table[:3].assign(answer=answers))
        assert not hints_in(error.value)


def test_tallies_of_choices_in_other_forms():
    def wins(table, **options):
        trials = read_pairs(table, **options).trials
        won = trials["first_wins"].where(trials["first"] == "x", trials["n"] - trials["first_wins"])
        is_of_x = (trials[["first", "second"]] == "x").any(axis=1)
        return won[is_of_x].sum(), trials["n"].sum()

    sides = pd.DataFrame({"A": list("xxy"), "B": list("yzz")})
    tally = pd.DataFrame(
        {"winner": list("xyxzyz"), "loser": list("yxzxzy"), "listeners": [15, 5, 12, 8, 11, 9]}
    )
    matrix = tally.pivot_table("listeners", "winner", "loser", "sum", margins=True, fill_value=0)
    shares = matrix.iloc[:-1, :-1] / 20
    assert (
        wins(tally, **asked(read_pairs, tally)[0])
        == wins(matrix)
        == wins(shares, n_votes=20)
        == (27, 60)
    )
    assert wins(sides.assign(wins_A=[75, 60, 55], wins_B=[25, 40, 45], n=20)) == (27, 60)
    assert wins(sides.assign(**{"wins_A (%)": [75, 60, 55]}, n=20)) == (27, 60)
    replays = sides.assign(rater="r1", winner=list("xxz"), count=[1, 3, 2])
    assert wins(replays, **asked(read_pairs, replays)[0]) == (2, 3)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("Is_training", False, True), ("AssignmentStatus", "Approved", "Rejected"), ("valid", 1, 0)],
)
def test_flagged_rows_are_asked_about(name, good, bad):
    extra = as_long(panel(1)[["ana"]]).assign(rater="zed", **{name: bad})
    table = pd.concat([as_long(panel()).assign(**{name: good}), extra])
    assert is_clean(read(table, **offered(table)[0]), panel())
    pairs = pd.DataFrame({"A": "x", "B": "y", "winner": list("xxy"), name: [good, good, bad]})
    assert len(read_pairs(pairs, **asked(read_pairs, pairs)[0]).trials) == 2


def test_a_tally_of_votes_under_another_name_is_no_rater():
    tally = as_long(panel()).groupby(["item", "vote"]).size().reset_index(name="responses")
    assert offered(tally)[0] == {"n_votes": "responses"}
    counted = tally.assign(share=tally["responses"] / 8).rename(columns={"responses": "count"})
    assert is_clean(read(counted), panel())
    with pytest.raises(InputError, match="share, which loses"):
        read(counted.drop(columns="count"))
