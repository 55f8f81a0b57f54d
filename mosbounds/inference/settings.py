"""The record of how a result was computed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, kw_only=True)
class Settings(Mapping[str, Any]):
    """How a result was computed. Read it by attribute or by key; ``dict(settings)`` is a copy.

    ``baseline`` is a comparison's; ``protocol`` and ``held_out_mean`` are a tuning's.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> settings = mosbounds.evaluate(study.frames, study.test, "perc5").settings
    >>> settings.n_groups, settings["baseline"]
    (12, 'mean')
    """

    baseline: str = ""
    protocol: str = ""
    statistic: str
    mapping: str
    groups: str
    n_groups: int
    n_items: int
    interval: str
    n_resamples: int
    confidence_level: float
    rng: int
    method: str
    adjust: str
    margin: float | None = None
    held_out_mean: float | None = None

    def __getitem__(self, key: str) -> Any:
        if (value := vars(self)[key]) in (None, ""):
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return (key for key in vars(self) if key in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
