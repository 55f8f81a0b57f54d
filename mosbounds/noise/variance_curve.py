"""Vote variance as a function of quality, for borrowing between tests."""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats
from mosbounds.noise.scale import Scale


@dataclass(frozen=True)
class VarianceCurve:
    """variance / span^2 = linear * w + quadratic * w^2, with w = u(1 - u) and u in [0, 1]."""

    linear: float
    quadratic: float

    def __call__(self, mos: Floats, scale: Scale) -> Floats:
        w = np.maximum(scale.parabola(mos), 0) / scale.span**2
        return scale.span**2 * w * np.maximum(self.linear + self.quadratic * w, 0)

    @classmethod
    def fit(cls, share: Floats, variance: Floats, weights: Floats) -> "VarianceCurve":
        """Fit the curve by weighted least squares.

        ``share`` and ``variance`` are on a scale from 0 to 1.
        """
        from statsmodels.regression.linear_model import WLS

        w = share * (1 - share)
        return cls(*WLS(variance, np.column_stack([w, w**2]), weights).fit().params.tolist())


# Fitted by tests/calibration/variance_curve.py to the five-point lab tests published by Rao,
# Göring, Fremerey, Keller, Robitza, Feiten and Raake (TU Ilmenau), and by Netflix.
LAB_CURVE = VarianceCurve(linear=0.2577, quadratic=-0.3174)
