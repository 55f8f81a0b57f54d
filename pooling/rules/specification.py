"""A rule with its options chosen: parsed from text, or wrapped around a user's function."""

import ast
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mosbounds.base import DomainError, InputError, as_list, listing, require_choice
from pooling.clip import Clip
from pooling.rules.parameters import MIXING_WEIGHT
from pooling.rules.registry import RULES, Rule, direction_of, sample_rate

DEFAULT_RULES = (
    *("mean", "median", "minimum", "harmonic_mean", "vmaf_harmonic_mean", "perc5", "perc10"),
    *("perc20", "percentile", "kth_percentile", "minkowski", "exp_weighted_minkowski"),
    *("last_frames_mean", "worst_window", "hysteresis", "vqpooling_temporal"),
    *("cumulative_quality", "early_dominance", "late_dominance", "increasing_weights"),
    "decreasing_weights",
)
MAX_SPECIFICATION_LENGTH = 5000


def format_options(options: Mapping[str, Any]) -> str:
    """Write options as text that ``parse`` reads back."""
    return ", ".join(f"{key}={np.asarray(value).tolist()!r}" for key, value in options.items())


@dataclass(frozen=True)
class Specification:
    name: str
    function: Callable[..., Any]
    options: Mapping[str, Any]

    @functools.cached_property
    def rule(self) -> Rule | None:
        """The registered rule, or None for a user's function."""
        found = RULES.get(self.name)
        return found if found and found.function is self.function else None

    @functools.cached_property
    def _accepted(self) -> Mapping[str, inspect.Parameter]:
        try:
            return inspect.signature(self.function).parameters
        except ValueError:  # built-ins such as min have no signature
            return {}

    @property
    def needs_fps(self) -> bool:
        return "fps" in self._accepted and "fps" not in self.options

    @property
    def needs_direction(self) -> bool:
        uses_it = self.rule.needs_direction if self.rule else "higher_is_better" in self._accepted
        return uses_it and "higher_is_better" not in self.options

    @property
    def all_options(self) -> dict[str, Any]:
        return {**(self.rule.defaults if self.rule else {}), **self.options}

    @property
    def label(self) -> str:
        """The rule with every parameter spelled out."""
        return f"{self.name}({format_options(self.all_options)})" if self.all_options else self.name

    def default_of(self, name: str, otherwise: Any) -> Any:
        declared = self._accepted.get(name)
        has_default = declared is not None and declared.default is not declared.empty
        return self.options.get(name, declared.default if declared and has_default else otherwise)

    def with_options(self, options: Mapping[str, Any]) -> "Specification":
        changed = Specification(self.name, self.function, {**self.options, **options})
        if self.rule:
            self.rule.check(changed.options)
        elif unknown := [key for key in options if key not in self._accepted]:
            raise InputError(f"{self.name} has no option {unknown[0]!r}.")
        return changed

    def as_mixture(self) -> list[tuple[float, "Specification"]]:
        """List weights and rules whose weighted sum this one is, so that a grid can share them."""
        for name, value in self.all_options.items():
            if self.rule and self.rule.parameters.get(name) is MIXING_WEIGHT:
                return [
                    (w, self.with_options({name: end})) for end, w in enumerate([1 - value, value])
                ]
        return [(1, self)]

    def _asked_of(self, clip: Clip) -> dict[str, Any]:
        """Collect the series and attributes that a rule asks for.

        An attribute never replaces a parameter's default, since a name may match by chance.
        """
        given: dict[str, Any] = {}
        for name, parameter in list(self._accepted.items())[1:]:
            is_named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not is_named or name in self.options or name in ("fps", "higher_is_better"):
                continue
            if name in clip.series:
                given[name] = clip.series[name].copy()
            elif parameter.default is not parameter.empty:
                continue
            elif name in clip.attributes:
                given[name] = clip.attributes[name]
            elif name == "item" and clip.attributes:
                given[name] = dict(clip.attributes)
            else:
                known = listing([*clip.series, *clip.attributes], 20) or "none"
                raise InputError(
                    f"{self.name} asks for {name!r}, which is neither in `series=` nor an "
                    f"attribute of the items. There are: {known}."
                )
        return given

    def __call__(self, clip: Clip) -> float:
        if self.rule:
            value = self.rule.pool(clip, np.asarray(self.rule.scores_of(clip)), **self.options)
        else:
            given = self._asked_of(clip)
            if self.needs_fps:
                given["fps"] = sample_rate(clip, None, self.name)
            if self.needs_direction:
                given["higher_is_better"] = direction_of(clip, self.name)
            value = self.function(clip.values.copy(), **{**given, **self.options})
        if (number := np.asarray(value)).ndim or number.dtype.kind not in "iuf" or value != value:
            raise DomainError(f"{self.name}: returned {value!r:.60}, not one number.")
        return float(value)


def parse(text: str) -> Specification:
    name, options = parse_call(text)
    require_choice("rule", name, RULES)
    return Specification(name, RULES[name].function, {}).with_options(options)


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """Read ``name`` or ``name(option=literal, ...)``. Nothing is evaluated."""
    try:
        if len(text) > MAX_SPECIFICATION_LENGTH:
            raise ValueError
        node = ast.parse(text.strip(), mode="eval").body
        call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        if not isinstance(call.func, ast.Name) or call.args:
            raise ValueError
        options = {str(word.arg): _literal(word.value) for word in call.keywords}
        if len(options) < len(call.keywords):
            raise ValueError
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"Cannot read the rule {text[:80]!r}. Write it like mean or worst_window(window=2)."
        ) from None
    return call.func.id, options


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)


RuleLike = str | Callable[..., object]
RulesLike = RuleLike | Iterable[RuleLike] | Mapping[str, RuleLike]


def specify(rule: RuleLike) -> Specification:
    if isinstance(rule, Specification):
        return rule
    if isinstance(rule, str):
        return parse(rule)
    if isinstance(rule, functools.partial) and not rule.args:
        inner = specify(rule.func)
        inner = replace(inner, options={**inner.options, **rule.keywords})
        return inner.with_options({})
    if not callable(rule):
        raise InputError(f"A rule is a name or a function, not {rule!r}.")
    return Specification(getattr(rule, "__name__", type(rule).__name__), rule, {})


def specify_all(rules: RulesLike | None) -> dict[str, Specification]:
    """Key the rules by the name of their column: as written, or as the keys of a mapping."""
    if isinstance(rules, Mapping):
        chosen = {str(name): specify(rule) for name, rule in rules.items()}
    else:
        chosen = {}
        for rule in DEFAULT_RULES if rules is None else as_list(rules):
            spec = specify(rule)
            short = f"{spec.name}({format_options(spec.options)})" if spec.options else spec.name
            name = rule.strip() if isinstance(rule, str) else short
            if chosen.setdefault(name, spec).function is not spec.function:
                raise InputError(f"Two rules are called {name!r}. Pass a dict of name to rule.")
    if not chosen:
        raise InputError("No rules were given.")
    return chosen
