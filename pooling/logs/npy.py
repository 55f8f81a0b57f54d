"""NumPy .npy files of one clip's scores. Pickled arrays are refused."""

import io
import math
import warnings
from tokenize import TokenError

import numpy as np

from mosbounds.base import InputError
from mosbounds.tables.files import require_cells
from pooling.logs.request import Parsed, Request, Series


def read_npy(data: bytes, request: Request) -> Parsed:
    file = io.BytesIO(data)
    headers = {1: np.lib.format.read_array_header_1_0, 2: np.lib.format.read_array_header_2_0}
    try:
        # np.load would allocate whatever size the header claims before reading it.
        with warnings.catch_warnings(action="ignore"):
            shape, _, dtype = headers[np.lib.format.read_magic(file)[0]](file)
        if dtype.kind not in "iuf" or sum(size != 1 for size in shape) > 1 or min((*shape, 0)) < 0:
            raise ValueError(f"it holds {dtype} of shape {shape}")
        values = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    except (ValueError, KeyError, TypeError, SyntaxError, OverflowError, TokenError) as error:
        raise InputError(
            f"{request.source}: expected a whole .npy file with one number per frame ({error})."
        ) from None
    require_cells(request.source, 0, len(values))
    if len(request.metrics) > 1:
        raise InputError(f"{request.source}: a .npy file holds one metric only.")
    with np.errstate(invalid="ignore"):
        return [[Series(request.choose_labelled(["score"])[0][1], values.astype(float))]]
