"""What every result can do. The work is in ``mosbounds.report``, which is loaded on use."""

import os
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    class SavableAxes(Axes):
        figure: Figure  # matplotlib also allows for a subfigure, which has no savefig


def _report() -> ModuleType:
    from mosbounds.report import dispatch

    return dispatch


class Presentable:
    def plot(self, ax: "Axes | None" = None) -> "SavableAxes":
        """Draw the result's main plot on ``ax``, or a new figure, and return the axes."""
        return _report().plot(self, ax)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write a self-contained report to ``path``; without a path, return it."""
        return _report().to_html(self, path)

    def to_text(self, format: str = "table") -> str:
        """The result as ``table``, ``csv``, ``json``, ``markdown`` or ``latex``."""
        return _report().to_text(self, format)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return _report().to_notebook(self)
