"""The errors, under this package's name too."""

from mosbounds.base import DomainError, InputError

__all__ = ["DomainError", "InputError"]
