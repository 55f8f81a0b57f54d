"""Statistics of agreement with MOS, one to a file. Importing one here registers it."""

from mosbounds.statistics import krcc, mse, plcc, rmse, srcc
