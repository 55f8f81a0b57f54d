"""Statistics of agreement with MOS, one to a file. Importing one here registers it."""

from mosbounds.statistics import (
    auc_bw,
    auc_ds,
    c0,
    cci,
    choice_share,
    krcc,
    mse,
    plcc,
    rmse,
    srcc,
    within_srcc,
)
