"""Does ``tune`` stay quiet when there is nothing to find, and find what there is?"""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds

PROTOCOLS = {
    "leave one out, 6 sources": (6, {}),
    "leave one out, 16 sources": (16, {}),
    "4 folds twice, 12 sources": (12, {"n_folds": 4, "n_repeats": 2}),
    "4 of 12 sources to train": (12, {"train_groups": [f"source0{i}" for i in range(1, 5)]}),
}


def _study(protocol, rules, seed):
    n_sources, options = PROTOCOLS[protocol]
    size = {"n_sources": n_sources, "duration": 10, "fps": 3, "rng": seed}
    null, real = (mosbounds.simulate_study(rule, **size) for rule in (None, "percentile(p=50)"))
    table = mosbounds.tune(null.frames, null.test, rules, n_resamples=500, **options).table
    found = mosbounds.tune(
        real.frames, real.test, "percentile", n_resamples=500, **options
    ).table.iloc[0]
    return [
        (table["verdict"] == "better").any(),
        (table["verdict_over_mean"] == "better").any(),
        found["chosen"] in ("p=40", "p=50", "p=65"),
        found["verdict"] == "better",
    ]


def null_and_recovery(protocols=tuple(PROTOCOLS), rules=None, n_studies=100, run=map):
    names = ["false better %", "false over mean %", "parameter found %", "called better %"]
    rows = []
    for protocol in protocols:
        shares = np.mean(list(run(partial(_study, protocol, rules), range(n_studies))), axis=0)
        rows.append({"protocol": protocol, **dict(zip(names, shares, strict=True))})
    return pd.DataFrame(rows)
