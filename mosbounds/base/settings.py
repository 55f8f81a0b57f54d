"""The record of how a result was computed."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn


class Settings(Mapping[str, Any]):
    """How a result was computed. Read it by attribute or by key; ``dict(settings)`` is a copy.

    It has the options that the analysis took, None for one that was not set, and the size of the
    test. ``baseline`` is a comparison's; ``protocol`` and ``held_out_mean`` are a tuning's.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> settings = mosbounds.evaluate(study.frames, study.test, "perc5").settings
    >>> settings.n_groups, settings["baseline"]
    (12, 'mean')
    """

    n_items: int
    n_groups: int

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Settings cannot be changed. For a copy, take dict(settings).")

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __or__(self, changes: Mapping[str, Any]) -> "Settings":
        return Settings(**{**self, **changes})

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{key}={value!r}' for key, value in self.items())})"


def as_attrs(settings: Settings) -> dict[str, Any]:
    """Return those that were set, as a dataset's attributes. A netCDF file cannot hold None."""
    return {key: value for key, value in settings.items() if value is not None}
