"""How far vote noise alone moves a statistic: the clips stay, the panel is drawn again."""

import numpy as np

from mosbounds.evaluation.correlations import mid_ranks
from mosbounds.votes.noise import NoisyScores
from pooling.arrays import Floats, chunks
from pooling.progress import track

N_PANELS = 1000


def _unit_columns(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-150)


def against_fresh_panels(
    statistic: str, predicted: Floats, scores: NoisyScores, rng: np.random.Generator
) -> Floats:
    """Panel by predictor, up to a constant for each predictor.

    Mappings stay fixed: at an optimum, refitting is of second order.
    """
    columns = _unit_columns(mid_ranks(predicted) if statistic == "srcc" else predicted)

    def measure(panels: Floats) -> Floats:
        if statistic == "rmse":
            squares = (panels**2).sum(axis=1)[:, None] + (predicted**2).sum(axis=0)
            offsets = panels.mean(axis=1)[:, None] - predicted.mean(axis=0)
            mse = (squares - 2 * panels @ predicted) / len(predicted) - offsets**2
            return np.sqrt(np.maximum(mse, 0))
        if statistic == "krcc":
            return _kendall(panels, predicted)
        return _unit_columns(mid_ranks(panels.T) if statistic == "srcc" else panels.T).T @ columns

    parts = track(chunks(N_PANELS, scores.averaging.shape[1], 1 << 18), "Redrawing votes")
    # The observed MOS is noisy already, and a second dose would damp the statistic's response.
    # Smooth statistics are therefore nudged only slightly, and their response scaled back up.
    # Ranks jump at ties, so they need a real dose; KRCC is damped the more, and gets less.
    dose = {"srcc": 1.0, "krcc": 0.7}.get(statistic, 0.01)
    shifts = (scores.panel_shifts(rows.stop - rows.start, rng) for rows in parts)
    return np.vstack([measure(scores.mos + dose * each) for each in shifts]) / dose


def _kendall(panels: Floats, predicted: Floats) -> Floats:
    if len(predicted) > 600:  # all pairs at once is quicker only for few items
        from scipy.stats import kendalltau

        return np.array([[kendalltau(x, y).statistic for x in predicted.T] for y in panels])
    agreement = np.zeros((len(panels), predicted.shape[1]))
    untied_y, untied_x = np.zeros(len(panels)), np.zeros(predicted.shape[1])
    for lag in range(1, len(predicted)):
        signs_y = np.sign(panels[:, lag:] - panels[:, :-lag])
        signs_x = np.sign(predicted[lag:] - predicted[:-lag])
        agreement += signs_y @ signs_x
        untied_y += np.count_nonzero(signs_y, axis=1)
        untied_x += np.count_nonzero(signs_x, axis=0)
    return agreement / np.sqrt(np.maximum(np.outer(untied_y, untied_x), 1))
