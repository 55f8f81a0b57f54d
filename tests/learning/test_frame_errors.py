import math

import numpy as np
import pytest
from pytest import approx

from mosbounds import InputError
from mosbounds.learning import error_maps

RNG = np.random.default_rng(0)
REFERENCE = RNG.integers(0, 256, (6, 15, 14), dtype=np.uint8)
DISTORTED = np.clip(REFERENCE + RNG.normal(0, 6, REFERENCE.shape), 0, 255).astype(np.uint8)


def less_low_pass(frame):
    taps = np.exp(-(np.arange(-13, 14) ** 2) / 20)
    window, padded = np.outer(taps, taps) / taps.sum() ** 2, np.pad(frame, 13, "symmetric")
    low = [np.sum(window * padded[i : i + 27, j : j + 27]) for i, j in np.ndindex(frame.shape)]
    return frame - np.reshape(low, frame.shape)


@pytest.mark.parametrize(("fps", "delta"), [(12, 1), (49.9, 1), (50, 2), (120, 4)])
def test_the_maps_equal_their_definition(fps, delta):
    maps, clips = error_maps(REFERENCE, DISTORTED, fps=fps), (REFERENCE / 255, DISTORTED / 255)
    assert np.shape(maps) == (4, 6 - delta, 15, 14)
    for t in range(6 - delta):
        r, d = (less_low_pass(x[t]) for x in clips)
        e = np.log(1 / ((r - d) ** 2 + 1 / 255**2)) / math.log(255**2)
        of_r, of_d = (abs(x[t + delta] - x[t]) for x in clips)
        assert np.array(maps)[:, t] == approx(np.array([d, e, of_d, abs(of_d - of_r)]), abs=1e-5)


def test_floats_and_files_on_disk_give_the_same():
    np.save("reference.npy", REFERENCE)
    found = error_maps(np.load("reference.npy", mmap_mode="r"), list(DISTORTED / 255), fps=25)
    assert np.array(found) == approx(np.array(error_maps(REFERENCE, DISTORTED, fps=25)), abs=1e-5)


def test_a_long_clip_is_the_same_in_batches():
    reference, distorted = RNG.random((2, 12, 300, 300))
    whole, end = (error_maps(reference[k:], distorted[k:], fps=25) for k in (0, 7))
    assert np.array_equal(np.array(whole)[:, 7:], end)


HUGE = np.broadcast_to(np.uint8(0), (600, 2160, 3840))


@pytest.mark.parametrize(
    ("reference", "distorted", "fps", "message"),
    [
        (REFERENCE * 1.0, DISTORTED, 25, "floats from 0 to 1"),
        (REFERENCE.astype(np.uint16), DISTORTED, 25, "white level"),
        (REFERENCE * np.nan, DISTORTED, 25, "no NaN"),
        (np.zeros((3, 16, 16, 3)), np.zeros((3, 16, 16, 3)), 25, "luminance alone"),
        (np.zeros((16, 16, 3)), np.zeros((16, 16, 3)), 25, "luminance alone"),
        (REFERENCE, DISTORTED[1:], 25, "shape is"),
        (REFERENCE[:2], DISTORTED[:2], 60, "3 frames or more"),
        (REFERENCE, DISTORTED, 0, "above 0"),
        (HUGE, HUGE, 25, "limited to"),
    ],
)
def test_frames_that_could_be_misread_are_refused(reference, distorted, fps, message):
    with pytest.raises(InputError, match=message):
        error_maps(reference, distorted, fps=fps)
