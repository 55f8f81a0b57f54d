"""Ceilings from tables of MOS, against those that the raters' own votes give."""

from functools import cache, partial
from unittest import mock

import numpy as np
import pandas as pd

import mosbounds
from mosbounds.noise import summary_floor
from mosbounds.noise.summary_floor import TYPICAL
from tests import known, real_data

P1203 = ("tr04_pc", "tr04_mobile", "tr06_pc", "tr06_mobile", "vl04_pc", "vl13_pc")
AVT = [x for x in known.TESTS if x.startswith("avt_") and x not in ("avt_nvc", known.AVT_CROWD)]
# Tests with every rater's votes, by the laboratory that ran them.
LAB_TESTS = {
    **dict.fromkeys(AVT, "AVT"),
    **dict.fromkeys((f"p1203_{name}" for name in P1203), "P.1203"),
    **dict.fromkeys(("agh_ntia", "its4s_agh"), "AGH"),
    "nflx_public": "Netflix",
    "live_yt_hfr": "LIVE",
    "codec_mushra": "Graz",
    "p23_exp1": "P.Sup23",
    "tcd_voip": "TCD",
}
CROWDS = dict.fromkeys(("vcc2020", "vcc2020_japanese"), "VCC")
ASPECTS = ("coherence", "consistency", "fluency", "relevance")
# These serve only for the constants. All but SummEval show just the votes' variance.
OTHERS = {
    **dict.fromkeys(ASPECTS, "SummEval"),
    "avt_nvc": "AVT",
    "waterloo_sqoe4": "Waterloo",
    "jpegxr": "JPEG XR",
    "koniq10k": "KonIQ",
    "nisqa": "NISQA",
}
FORMS = {"MOS and sd": ["mos", "vote_var", "n_votes"], "bare MOS": ["mos", "n_votes"]}


@cache
def load(name):
    if name in known.TESTS:
        return known.TESTS[name][-1]()
    if name in ASPECTS:
        path = real_data.DATA / "summeval" / "votes.csv"
        return mosbounds.read_votes(path, item=["doc", "system"], where={"aspect": name})
    path = real_data.DATA / "votes" / f"{name}.csv"
    if name in CROWDS:
        return mosbounds.read_votes(path)
    roles = {"item": "PVS_id", "rater": "Tester_id", "vote": "Score"}
    return mosbounds.read_votes(path, **roles, where={"Is_training": False})


def cut_down(test, form, **options):
    table = test.items[[*FORMS[form], *filter(None, [test.source_column])]]
    return mosbounds.read_votes(table, test.scale, **options)


@cache
def _measured():
    rows = {}
    for name, lab in (LAB_TESTS | CROWDS | OTHERS).items():
        test = load(name)
        data, model = (mosbounds.noise_bounds(test, x).mse for x in ("data", "binovotes"))
        share = test.panel.bias_var / test.panel.within_items_var if test.panel else np.nan
        rows[name] = lab, test.panel_design.name, share, data / model
    return pd.DataFrame(
        rows.values(), list(rows), ["lab", "design", "bias_share", "variance_ratio"]
    )


def typical(without=None):
    """The constants of the summary method, from all laboratories but one."""
    tests = _measured().query("lab != @without")
    by_lab = tests.groupby(["design", "lab"])["variance_ratio"].median()
    return TYPICAL._replace(
        bias_share=tests.groupby("lab")["bias_share"].median().median(),
        bias_log_sd=np.log(1 - tests["bias_share"]).std(),
        variance_ratio=by_lab.groupby("design").median().to_dict(),
        variance_log_sd=np.log(tests["variance_ratio"]).std(),
    )


def _left_out(name):
    test, lab, rows = load(name), (LAB_TESTS | CROWDS)[name], []
    truth = mosbounds.noise_bounds(test).pcc
    with mock.patch.object(summary_floor, "TYPICAL", typical(without=lab)):
        for form in FORMS:
            bounds = mosbounds.noise_bounds(cut_down(test, form))
            is_held = bounds.pcc_low <= truth <= bounds.pcc_high
            errors = bounds.pcc - truth, bounds.published.pcc - truth
            rows.append(["lab tests" if name in LAB_TESTS else name, form, *errors, is_held])
    return pd.DataFrame(rows, [name] * 2, ["tests", "form", "error", "paper's error", "covered %"])


def by_test(run=map):
    return pd.concat(run(_left_out, [*LAB_TESTS, *CROWDS]))


def errors(run=map):
    """Mean absolute errors. Each test's constants come from the other laboratories."""
    table = by_test(run).set_index(["tests", "form"]).astype(float).abs()
    return table.groupby(["tests", "form"], sort=False).mean().reset_index()


def _beaten(n_splits, path):
    test, rng, rows = real_data.votes(path), np.random.default_rng(0), []
    raters = test.votes["rater"].unique()
    for _ in range(n_splits):
        eight, others = np.split(rng.permutation(raters), [8])
        panel = test.without_raters(others)
        reached = panel.items["mos"].corr(test.without_raters(eight).items["mos"])
        summaries = [mosbounds.noise_bounds(cut_down(panel, form)) for form in FORMS]
        bounds = [mosbounds.noise_bounds(panel), *summaries, *(x.published for x in summaries)]
        rows.append([reached > x.pcc for x in bounds])
    return np.mean(rows, axis=0)


def second_panels(n_splits=100, run=map):
    """How often the other raters' MOS beats the ceiling of eight raters."""
    shares = np.mean(list(run(partial(_beaten, n_splits), real_data.wide_lab_tables())), axis=0)
    names = ["raters", *FORMS, "data", "binovotes"]
    return pd.DataFrame([shares], columns=[f"{name} %" for name in names])
