"""ColorVideoVDP feature files, turned into per-frame JOD."""

import re

import numpy as np

from mosbounds.base import InputError, as_floats
from mosbounds.tables.files import decode_json
from pooling.logs.records import to_float
from pooling.logs.request import Parsed, Request, Series
from pooling.rules.tool_averages import cvvdp_norm, jod_from_distortion

# The calibration of ColorVideoVDP 0.5.
CHANNEL_WEIGHTS = np.array([1, 1, 1, 0.8081134558])
LAST_BAND_WEIGHTS = np.array([0.0036334, 1.66277, 4.11875, 25.2597])
IMAGE_SCALE = 0.577918291  # on the distortion of a single frame


def read_features(data: bytes, request: Request) -> Parsed:
    metrics = request.choose(["cvvdp"])
    document = decode_json(data, request.source, dict)
    keys = [key for key in document if re.fullmatch(r"t[0-3]_b\d+", key)]
    n_channels = len({key[1] for key in keys})
    bands = range(len(keys) // max(1, n_channels))
    rows = [[document.get(f"t{c}_b{b}") for b in bands] for c in range(n_channels)]
    features = as_floats(rows, f"{request.source}: the features")
    if features.ndim == 4 and features.shape[2] == 1:
        features = features[:, :, 0]
    complete = features.ndim == 3 and n_channels * len(bands) == len(keys) and n_channels >= 3
    if not complete or features.shape[2] != document.get("N_frames") or np.any(features < 0):
        raise InputError(
            f"{request.source}: expected one clip's features for every band and frame."
        )
    features = features * CHANNEL_WEIGHTS[:n_channels, None, None]
    features[:, -1] *= LAST_BAND_WEIGHTS[:n_channels, None]
    with np.errstate(over="ignore"):
        distortion = cvvdp_norm(cvvdp_norm(features, 4, axis=1), 4, axis=0)
        jod = jod_from_distortion(distortion * (IMAGE_SCALE if len(distortion) == 1 else 1))
    fps = to_float(document.get("frames_per_second"), request.source, "frames_per_second")
    return [[Series(name, jod, fps=fps if 0 < fps < np.inf else None)] for name in metrics]
