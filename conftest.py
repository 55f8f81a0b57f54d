"""Every test and docstring example runs in a folder of its own, without a screen."""

import importlib.util
import os
import sys

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, the workers many

if not importlib.util.find_spec("torch"):
    collect_ignore = [f"mosbounds/learning/{x}.py" for x in ("pytorch", "ucda", "deep_vqa")]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
