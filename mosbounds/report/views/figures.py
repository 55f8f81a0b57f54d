"""Figures by the name of their plot, so that matplotlib loads only when one is drawn."""

from typing import Any

from mosbounds.report.view import Figure


def figure(caption: str, plot: str, *arguments: Any, **options: Any) -> Figure:
    def draw(ax: Any) -> Any:
        from mosbounds.report import plots

        return getattr(plots, plot)(*arguments, ax=ax, **options)

    return Figure(caption, draw)
