"""A table of votes is read as the clean one, or the run stops with options that make it so."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.io import savemat

import mosbounds
from pooling import InputError
from tests.files import write
from tests.hints import asked, hints_in

PEOPLE = ["ana", "ben", "cleo", "dev", "eli", "fay", "gus", "hal", "ida", "jo", "kai", "lu"]
WORDS = np.array(["", "Bad", "Poor", "Fair", "Good", "Excellent"])
# Usual headers, then the same in German, Spanish and Russian.
HEADERS = [
    dict(zip(("item", "rater", "vote", "mos", "sd", "n", "mean"), words.split(), strict=True))
    for words in (
        "item rater vote mos sd n Mean",
        "Datei Proband Bewertung Mittel Streuung Anzahl Mittelwert",
        "archivo sujeto nota media desviación cuenta Promedio",
        "файл эксперт оценка средняя отклонение число Среднее",
    )
]


def panel(seed=0, n_sources=6, n_raters=8, top=5):
    """Simulated votes, item by rater, on four levels of each source."""
    rng = np.random.default_rng(seed)
    names = [f"{chr(97 + s) * 3}_q{level}" for s in range(n_sources) for level in range(1, 5)]
    quality = np.tile([0.15, 0.4, 0.6, 0.85], n_sources) + rng.normal(0, 0.08, len(names))
    shares = quality[:, None] + rng.normal(0, 0.06, n_raters)
    votes = np.clip(shares + rng.normal(0, 0.16, shares.shape), 0, 1)
    low = 1 if top == 5 else 0
    votes = (low + votes * (top - low)).round().astype(int)
    return pd.DataFrame(votes, pd.Index(names, name="item"), PEOPLE[:n_raters])


def read(table, scale=(1, 5), **options):
    return mosbounds.read_votes(write("a.csv", table.to_csv(index=False)), scale, **options)


def is_clean(test, votes):
    if list(test.items.index) != list(votes.index):
        return False
    expected = np.column_stack([votes.mean(axis=1), votes.var(axis=1), votes.count(axis=1)])
    return np.allclose(test.items[["mos", "vote_var", "n_votes"]], expected, rtol=2e-3, atol=2e-3)


def offered(table, scale=(1, 5), **options):
    return asked(read, table, scale, **options)


def _wide(votes, names, rng, numbered):
    table = (
        votes.set_axis([f"user{i + 1}" for i in range(votes.shape[1])], axis=1)
        if numbered
        else votes
    )
    return table.reset_index(names=names["item"])


def _transposed(votes, names, rng):
    return votes.T.reset_index(names=names["rater"])


def _long(votes, names, rng):
    table = votes.rename_axis(columns="rater").stack().rename("vote").reset_index()
    return table.rename(columns=names)


def _lists(votes, names, rng):
    cells = [f"[{' '.join(map(str, row))}]" for row in votes.to_numpy()]
    return pd.DataFrame({names["item"]: votes.index, names["vote"]: cells})


def _summary(votes, names, rng):
    columns = {"mos": votes.mean(axis=1), "sd": votes.std(axis=1), "n": votes.count(axis=1)}
    return pd.DataFrame(columns).round(4).reset_index().rename(columns=names)


def _histogram(votes, names, rng):
    counts = {f"c{level}": (votes == level).sum(axis=1) for level in range(1, 6)}
    return pd.DataFrame(counts).reset_index(names=names["item"])


LAYOUTS = {
    "numbered": lambda *arguments: _wide(*arguments, True),
    "named": lambda *arguments: _wide(*arguments, False),
    "transposed": _transposed,
    "long": _long,
    "lists": _lists,
    "summary": _summary,
    "histogram": _histogram,
}


def with_decoys(table, layout, votes, names, rng, top):
    """Summary rows, summary columns and other numbers, under any name and in any place."""
    numbers, label = table.select_dtypes("number"), table.columns[0]
    if layout == "long":
        if rng.random() < 0.5:
            means = votes.mean(axis=1).round(2).rename("vote").reset_index()
            extra = means.assign(rater=names["mean"]).rename(columns=names)
            table = pd.concat([table, extra], ignore_index=True)
    elif layout != "lists":
        kinds = ["sum"] if layout == "histogram" else ["mean", "std", "median"][: rng.integers(4)]
        rows = [numbers.agg(kind).round(2).to_frame().T for kind in kinds]
        rows = [row.assign(**{label: names["mean"] + "x" * i}) for i, row in enumerate(rows)]
        at = rng.choice([0, len(table), len(table), rng.integers(len(table))])
        table = pd.concat([table[:at], *rows, table[at:]], ignore_index=True)
        numbers = table.select_dtypes("number")
    n, low = len(table), 1 if top == 5 else 0
    decoys = {
        "Liste": rng.integers(1, 4, n),
        "Nummer": np.arange(n) + 1,
        "Größe": rng.integers(1000, 9000, n),
        "Wert": rng.uniform(low, top, n).round(3),
        "Raum": np.full(n, 2),
    }
    if layout in ("numbered", "named", "transposed"):
        decoys |= {
            "Schnitt": numbers.mean(axis=1).round(2),
            "Gerundet": numbers.mean(axis=1).round(),
            "Höchste": numbers.max(axis=1),
            "Abweichung": numbers.std(axis=1).round(2),
        }
    for name in rng.choice(list(decoys), rng.integers(3), replace=False):
        table.insert(rng.integers(1, table.shape[1] + 1), str(name), decoys[name])
    return table


def study(layout, seed):
    rng = np.random.default_rng([seed, list(LAYOUTS).index(layout)])
    top = 5 if layout == "histogram" or seed % 3 else 100
    votes = panel(seed, rng.integers(4, 10), rng.integers(6, 13), top)
    return rng, votes, top, (1, 5) if top == 5 else (0, 100)


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_ordinary_file_gives_the_clean_result(layout, n_files=25):
    for seed in range(n_files):
        rng, votes, _, scale = study(layout, seed)
        assert is_clean(read(LAYOUTS[layout](votes, HEADERS[0], rng), scale), votes), seed


def outcome(table, scale, votes):
    """0 if the file is read at once; otherwise the clean reading's place among the hints, or None.

    Whatever is read at once must be clean, and every hint must give what it says.
    """
    try:
        assert is_clean(read(table, scale), votes)
    except InputError as error:
        hints = hints_in(error)
    else:
        return 0
    tests = [read(table, **{"scale": scale} | hint.options) for hint in hints]
    for hint, test in zip(hints, tests, strict=True):
        require_as_described(test, hint.description)
    return next((k for k, test in enumerate(tests, 1) if is_clean(test, votes)), None)


def require_as_described(test, description):
    assert f": {len(test.items)} items, " in description
    n_raters = re.search(r"(\d+) raters, votes", description)
    assert (test.votes["rater"].nunique() if test.has_raters else None) == (
        n_raters and int(n_raters[1])
    )
    kind, low, high = re.search(
        r", (votes|MOS) (\S+?)(?: to (\S+?))?(?:,|\.$)", description
    ).groups()
    values = test.votes["vote"] if kind == "votes" else test.items["mos"]
    assert [values.min(), values.max()] == approx([float(low), float(high or low)], rel=0.006)


def outcomes(layout, seeds, has_decoys):
    found = []
    for seed in seeds:
        (rng, votes, top, scale), names = study(layout, seed), HEADERS[seed % 4]
        table = LAYOUTS[layout](votes, names, rng)
        table = with_decoys(table, layout, votes, names, rng, top) if has_decoys else table
        found.append(outcome(table, scale, votes))
    return found


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_with_headers_in_any_language_the_clean_reading_comes_first(layout):
    found = outcomes(layout, range(24), has_decoys=False)
    assert None not in found and np.mean(np.less_equal(found, 1)) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_among_decoys_the_clean_reading_is_taken_or_offered(layout):
    found = outcomes(layout, range(60), has_decoys=True)
    assert None not in found and found.count(0) >= 3


@pytest.mark.parametrize(
    "decoy",
    [
        lambda votes: np.random.default_rng(0).integers(1, 4, 24),
        lambda votes: np.tile([1, 2, 3, 4], 6),
        lambda votes: votes.median(axis=1).round(),
        lambda votes: votes.mean(axis=1) + np.random.default_rng(0).normal(0, 0.1, 24),
    ],
    ids=["unrelated", "a level of the design", "the median", "a metric"],
)
def test_a_column_that_is_no_rater_is_asked_about(decoy):
    votes = panel(n_raters=9)
    table = votes.assign(other=decoy(votes)).reset_index()
    without, *with_it = offered(table)
    assert is_clean(read(table, **without), votes)
    assert all("other" in each["columns"] for each in with_it)


def test_no_rater_is_left_out_unasked():
    votes = panel().set_axis([f"{group}{i}" for group in "XS" for i in range(4)], axis=1)
    assert is_clean(read(votes.reset_index(), **offered(votes.reset_index())[0]), votes)
    beside = panel().assign(mos=3).reset_index()
    assert is_clean(read(beside, **offered(beside)[1]), panel())


def test_a_named_rater_may_be_careless_but_not_the_mean():
    votes = panel().set_axis([f"user{i}" for i in range(8)], axis=1)
    careless = votes.assign(user8=np.random.default_rng(0).integers(1, 6, 24))
    assert is_clean(read(careless.reset_index()), careless)
    table = votes.assign(user8=votes.mean(axis=1).round(2)).reset_index()
    assert is_clean(read(table), votes)
    with pytest.raises(InputError, match="user8 sums up"):
        read(table, columns=list(table.columns[1:]))


def test_a_transposed_table_is_noticed():
    table = panel().T.reset_index(names="Zeitstempel")
    assert is_clean(read(table, **offered(table)[0]), panel())


def test_positions_are_not_people():
    votes = panel()
    slots = votes.set_axis([f"vote_{i + 1}" for i in range(8)], axis=1)
    ragged = votes.mask(np.arange(8) >= np.resize([8, 5, 6, 7], (24, 1)))
    ragged = ragged.set_axis([f"rater{i}" for i in range(8)], axis=1)
    ordered = pd.DataFrame(np.sort(votes), votes.index)
    for table in (slots, ragged, ordered):
        test = read(table.reset_index())
        assert is_clean(test, table) and not test.has_raters
    assert read(slots.reset_index(), columns=list(slots)).has_raters


def test_subtotals_are_not_items():
    parts = [
        pd.concat([rows, rows.mean().round(2).to_frame(f"Schnitt {source}").T])
        for source, rows in panel().groupby(lambda name: name[:3])
    ]
    test = read(pd.concat(parts).reset_index(names="item"))
    assert is_clean(test, panel()) and "Schnitt fff" in " ".join(test.notes)


def test_evenly_spaced_data_is_no_summary():
    table = pd.DataFrame({"item": [f"i{i}" for i in range(25)], "mos": np.linspace(1.1, 4.7, 25)})
    assert (
        len(read(table).items) == len(mosbounds.read_scores(table.assign(b=table["mos"] * 7))) == 25
    )


def test_a_column_that_splits_an_items_votes_may_be_part_of_its_key():
    table = _long(panel(), {}, None)
    table[["video", "step"]] = table.pop("item").str.split("_q", expand=True)
    table["rater"] += table["step"]  # each rater saw one step, so nobody votes twice
    assert len(read(table, **offered(table)[0]).items) == 24
    traits = _long(panel(), {}, None).assign(
        hand=lambda x: x["rater"] < "d", label=lambda x: WORDS[x["vote"]]
    )
    assert is_clean(read(traits), panel())


def test_spellings_of_one_name_are_one_item_rater_or_source():
    votes = panel().rename(index=lambda name: f"é{name}").set_axis(range(1, 9), axis=1)
    table = _long(votes, {}, None).astype({"rater": str})
    table["src"], odd = table["item"].str[:4], table.index % 16 > 11
    table.loc[odd, "item"] = [
        unicodedata.normalize("NFD", x.upper()) + ".MP4" for x in table["item"][odd]
    ]
    table.loc[odd, "src"] = table["src"].str.upper() + ".yuv"
    table.loc[odd, "rater"] += ".0"
    table.loc[40, "rater"], table.loc[48, "rater"] = "\N{FULLWIDTH DIGIT ONE}", "1."
    test = read(table)
    assert is_clean(test, votes) and (test.panel.n_raters, test.items["src"].nunique()) == (8, 6)


@pytest.mark.parametrize(
    "form", ["{1}", "{1} - as a rule", "{0} - {1}", "{1} ({0})", "{0}: sehr gut"]
)
@pytest.mark.parametrize("layout", ["numbered", "named", "long"])
def test_votes_as_words(form, layout):
    words = panel().map(lambda vote: form.format(vote, WORDS[vote]))
    assert is_clean(read(LAYOUTS[layout](words, HEADERS[0], None)), panel())


def test_webmushra_and_p808():
    votes = panel(top=100)
    long = _long(votes, {}, None)
    trial, stimulus = (long["item"].str.split("_").str[i] for i in (0, 1))
    export = pd.DataFrame({"session_test_id": "t", "name": long["rater"], "trial_id": trial})
    export = export.assign(rating_stimulus=stimulus, rating_score=long["vote"], rating_comment="")
    for table in (export, export.assign(name="", session_uuid="u" + long["rater"])):
        test = read(table, (0, 100))
        assert is_clean(test, votes.rename(index=lambda name: name.replace("_", "|")))
        assert (
            test.panel.n_raters,
            test.items["src"].nunique(),
            test.items["system"].nunique(),
        ) == (8, 6, 4)
    votes = panel(n_raters=5).rename(index="clips/{}.wav".format)
    per_clip = votes.set_axis([f"vote_{i + 1}" for i in range(5)], axis=1).reset_index(
        names="file_url"
    )
    assert is_clean(
        read(per_clip.assign(short_file_name="a.wav", MOS=votes.mean(axis=1).values)), votes
    )
    per_worker = _long(votes, {"item": "file", "rater": "workerid"}, None)
    assert is_clean(
        read(per_worker.assign(short_file_name="a.wav", HITId=per_worker.index // 7)), votes
    )


def summary(top=5, **spreads):
    votes = panel(n_raters=12, top=top)
    sd = votes.std(axis=1)
    columns = {name: make(sd, votes.mean(axis=1)) for name, make in spreads.items()}
    return votes, pd.DataFrame({"mos": votes.mean(axis=1), **columns}).round(4).reset_index()


SPREADS = {
    "sd": lambda sd, mos: sd,
    "population sd": lambda sd, mos: sd * np.sqrt(11 / 12),
    "variance": lambda sd, mos: sd**2,
    "standard error": lambda sd, mos: sd / np.sqrt(12),
    "t interval": lambda sd, mos: stats.t.ppf(0.975, 11) * sd / np.sqrt(12),
}


@pytest.mark.parametrize("truth", SPREADS)
@pytest.mark.parametrize("name", ["std", "var", "SEM", "CI95"])
def test_whole_votes_show_what_a_spread_is_whatever_its_name(name, truth):
    votes, table = summary(**{name: SPREADS[truth]})
    assert is_clean(read(table, n_votes=12), votes)


def test_an_option_that_whole_votes_contradict_is_refused():
    votes, table = summary(x=SPREADS["sd"])
    assert is_clean(read(table, n_votes=12, **offered(table, n_votes=12, variance="x")[0]), votes)


def test_a_spread_that_no_panel_has_is_refused():
    _, table = summary(100, sd=lambda sd, mos: sd / 25)
    assert offered(table, (0, 100), n_votes=12) == [{"sd": "none"}]
    assert offered(table, (0, 100), n_votes=12, sd="sd") == [{"sd": "none"}]
    assert (
        mosbounds.noise_bounds(read(table, (0, 100), n_votes=12, sd="none")).published.method
        == "binovotes"
    )
    _, table = summary(100, sd=SPREADS["standard error"])
    assert offered(table.round(1), (0, 100), n_votes=12)[0] == {"stderr": "sd"}


def test_spreads_must_agree_with_each_other_and_the_counts():
    votes, table = summary(sd=SPREADS["sd"], ci=SPREADS["t interval"])
    assert mosbounds.noise_bounds(read(table), "data").mse == approx(
        votes.var(axis=1).mean() / 12, rel=1e-3
    )
    assert [next(iter(x)) for x in offered(table, n_votes=36)[:2]] == ["sd", "ci"]
    assert offered(table.assign(ci=1.96 * table["sd"] / np.sqrt(7))) == [{"ci": "ci"}, {"sd": "sd"}]


def test_interval_ends_and_whose_spread_it_is():
    half = SPREADS["t interval"]
    ends = {"ci_low": lambda *x: (x[1] - half(*x)).clip(1), "ci_high": lambda *x: x[1] + half(*x)}
    votes, table = summary(**ends)
    assert is_clean(read(table, n_votes=12), votes)
    _, table = summary(std_web=SPREADS["sd"])
    table = table.assign(mean_web=table["mos"], mos=table["mos"][::-1].values, ci=0.3)
    assert is_clean(read(table, mos="mean_web", n_votes=12), votes)
    assert read(table.drop(columns="std_web"), mos="mean_web").items["vote_var"].isna().all()
    assert is_clean(
        read(summary(dmos_std=SPREADS["sd"])[1].rename(columns={"mos": "dmos"}), n_votes=12), votes
    )


def test_a_scale_from_0_to_1_is_a_slider_unless_the_votes_are_yes_or_no():
    for votes, levels in ((panel(top=100) / 100, 7), ((panel() > 3).astype(int), 2)):
        assert read(_long(votes, {}, None), (0, 1)).scale.levels == levels
        assert (
            read(votes.mean(axis=1).reset_index(name="mos"), (0, 1), n_votes=8).scale.levels
            == levels
        )


def test_items_without_a_mos_and_tables_without_names():
    table = pd.DataFrame({"photo_id": [7, 8, 9, 10], "mos": [1.5, np.nan, 3, 4], "format": "png"})
    assert list(read(table, **offered(table)[0]).items.index) == ["7", "9", "10"]
    savemat("a.mat", {"mos": [1.5, 3, 4]})
    assert mosbounds.read_votes("a.mat").items["mos"].to_dict() == {"1": 1.5, "2": 3, "3": 4}
    with pytest.raises(InputError, match=r"^The number of votes per item is not known"):
        mosbounds.noise_bounds(mosbounds.read_votes("a.mat"))


def test_patterns():
    votes = panel()
    table = votes.rename(index="run7-{}-final".format).reset_index()
    test = read(table, name_pattern=r"-(\w+)-", source_pattern="^[a-z]+")
    assert is_clean(test, votes) and test.items["src"].nunique() == 6
    test = read(
        votes.reset_index(), name_pattern=r"<(.*)>", source_pattern=r"(?P<src>.+)_(?P<system>.+)"
    )
    scores = pd.DataFrame({"x": votes.iloc[:, 0] * 1.1}).rename(index="<{}>".format)
    assert (
        mosbounds.compare(scores, test, system="system", mapping="linear").settings["n_items"] == 4
    )
    for wrong in ({"name_pattern": "a+_"}, {"source_pattern": "a+_"}, {"name_pattern": "("}):
        with pytest.raises(InputError, match="_pattern=`"):
            read(table, **wrong)


@pytest.mark.parametrize(
    ("people", "model"), [("human_rating", "NISQA_MOS"), ("true_mos", "mos"), ("x", "ssl_mos")]
)
def test_a_models_mos_is_not_taken_for_the_tests(people, model):
    mos = panel().mean(axis=1)
    table = pd.DataFrame({people: mos, model: mos * 0.9 + 0.2}).reset_index()
    assert {"mos": model} in offered(table)


def test_five_raters_are_not_a_histogram_and_a_histogram_keeps_its_order():
    with pytest.raises(InputError, match="layout="):
        read(panel(n_raters=5).set_axis([f"F{i + 1}" for i in range(5)], axis=1).reset_index())
    table = _histogram(panel(), HEADERS[0], None)
    assert is_clean(read(table, layout="histogram", columns=list(table.columns[:0:-1])), panel())


def test_a_rater_column_of_a_vague_name_does_not_join_the_key():
    table = _long(panel(), {"rater": "ID", "item": "Condition"}, None)
    assert is_clean(read(table, **offered(table)[0]), panel())


def test_a_mean_taken_before_rounding_is_still_a_summary():
    for seed in range(20):
        mos = panel(seed, n_raters=7).mean(axis=1)
        with pytest.raises(InputError, match="'Moyenne' looks like a summary"):
            read(
                pd.concat([mos, pd.Series({"Moyenne": mos.mean()})])
                .round(3)
                .reset_index(name="mos")
            )


def test_row_numbers_and_sums_are_not_counts_and_a_metrics_spread_is_not_the_votes():
    votes, table = summary(sd=SPREADS["sd"])
    for column in ({"N": range(1, 25)}, {"total": votes.sum(axis=1).values}):
        assert is_clean(read(table.assign(**column), n_votes=12), votes)
    table.insert(2, "mean", table["mos"] * 20)
    assert offered(table) == [{"sd": "sd"}, {"sd": "none"}]
    assert is_clean(read(table, sd="sd", n_votes=12), votes)


def test_a_rater_called_n_and_a_question_about_the_rater():
    votes = panel().set_axis(list("JKLMNOPQ"), axis=1)
    assert is_clean(read(votes.reset_index(), **offered(votes.reset_index())[0]), votes)
    votes = panel().rename(index="Rate the quality [{}]".format)
    form = votes.T.assign(**{"Your expertise (1-5)": [1, 2, 3, 4] * 2}).reset_index(names="subject")
    assert is_clean(read(form, **offered(form)[0]), votes)
