"""UCDA and DeepVQA under their defaults, which were chosen on other seeds."""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests import real_data
from tests.learning.simulated import Ridge, masked_clips, shifted_tests

FIRST_SEED = 100


def ucda_and_its_parts(parts=("UCDA", "first stage", "unadapted")):
    stages = {"UCDA": (True, True), "first stage": (True, False), "unadapted": (False, False)}
    return {
        x: mosbounds.learning.UCDA(align_tests=stages[x][0], align_uncertain=stages[x][1])
        for x in parts
    }


def _shift(n_studies, shift):
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + n_studies):
        models, studied = ucda_and_its_parts(), shifted_tests(seed, shift)
        found = mosbounds.cross_validate(models, *studied, train_on="lab", n_seeds=5, rng=seed)
        table = found.compared(baseline="unadapted")["field"].table
        verdicts = {f"{x} %": table["verdict"]["UCDA"] == x for x in ("better", "worse")}
        rows.append({**table["srcc"][list(models)], **verdicts})
    return {"shift": shift, **pd.DataFrame(rows).mean()}


def planted_shift(shifts=(1, 0), n_studies=20, run=map):
    """SRCC on the unrated test, and UCDA's verdict against its unadapted self, with five seeds."""
    return pd.DataFrame(list(run(partial(_shift, n_studies), shifts)))


def avt_tests():
    features, tests = {}, {}
    for number in (1, 2, 4):
        folder, name = real_data.DATA / "avt_uhd1" / f"test_{number}", f"test {number}"
        features[name] = mosbounds.read_scores(folder / "objective_scores.csv")
        tests[name] = mosbounds.read_votes(folder / "mos_ci.csv")
    return features, tests


def between_avt_tests(run=map):
    """Each test from the two others, less its sources."""
    models = {**ucda_and_its_parts(), "ridge": Ridge(), "VMAF": "vmaf_score"}
    found = mosbounds.cross_validate(models, *avt_tests(), n_seeds=5)
    result = mosbounds.benchmark(found, baseline="unadapted", statistic="srcc")
    by_test = {name: x.table["srcc"] for name, x in result.results.items()}
    columns = ["srcc", "gain", "gain_low", "gain_high", "verdict"]
    return pd.DataFrame(by_test).join(result.table[columns]).loc[list(models)].reset_index()


def sensitivity_by_region(model, study, items):
    """The mean sensitivity where a source is plain, textured, moving, or both."""
    inner = np.s_[:, 4:-4, 4:-4]
    maps = np.array([model.sensitivity(study.clips[x]).mean(axis=0) for x in items])[inner]
    textured, moving = (np.array([x[k] for k in items])[inner] for x in study[-2:])
    regions = {
        "plain": ~textured & ~moving,
        "texture": textured & ~moving,
        "motion": moving & ~textured,
        "both": moving & textured,
    }
    return {name: maps[where].mean() for name, where in regions.items()}


def _masking(n_studies, case):
    (hidden, frame_score), rows = case, []
    for seed in range(FIRST_SEED, FIRST_SEED + n_studies):
        study = masked_clips(seed, 30, 4, hidden=hidden)
        model = mosbounds.learning.DeepVQA(fps=25, frame_score=frame_score)
        found = mosbounds.cross_validate(model, study.clips, study.test, n_seeds=1, rng=seed)
        table = mosbounds.compare(found.assign(PSNR=study.psnr), study.test, baseline="PSNR").table
        verdicts = {f"{x} %": table["verdict"]["DeepVQA"] == x for x in ("better", "worse")}
        trained, unseen = study.test.items.index[:80], study.test.items.index[80:]
        model.fit(study.clips, study.test.subset(list(trained)))
        regions = sensitivity_by_region(model, study, unseen)
        rows.append({**table["srcc"][["DeepVQA", "PSNR"]], **verdicts, **regions})
    return {"errors hidden %": hidden, "frame_score": frame_score, **pd.DataFrame(rows).mean()}


MASKING = ((0.9, "visible_error"), (0.9, "published"), (0.0, "visible_error"))


def planted_masking(cases=MASKING, n_studies=10, run=map):
    return pd.DataFrame(list(run(partial(_masking, n_studies), cases)))
