"""What a reader does when a file could mean several things.

A check raises a ``Question`` with the readings that might settle it. ``read_or_ask`` runs each one
through the whole reader, and prints only those that load, with what they give.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from mosbounds.base.arguments import as_list
from mosbounds.base.errors import InputError, option

T = TypeVar("T")
_MOST_PRINTED = 6
_MOST_FOLLOW_UPS = 2  # printed for one reading, if it raises a question of its own
_MOST_QUESTIONS = 5  # one after another
# A trial takes as long as reading the table does, so a large one gets fewer.
_FEWEST_TRIALS, _MOST_TRIALS, _CELLS_IN_ALL_TRIALS = 4, 60, 8_000_000


class Reading(NamedTuple):
    """Options that would answer a question, and the condition under which they are right.

    A user who sets ``item=`` vouches for the items, and is spared some doubts about them. A reading
    is spared those only for the options that it ``confirms``.
    """

    condition: str
    options: Mapping[str, Any]
    confirms: tuple[str, ...] = ()

    def overturns(self, earlier: "Reading") -> bool:
        """Tell whether this answer takes back an earlier one.

        A later answer may add to a list of columns or values.
        """
        return any(
            name in earlier.options
            and not isinstance(value, list | Mapping)
            and value != earlier.options[name]
            for name, value in self.options.items()
        )

    def followed_by(self, other: "Reading") -> "Reading":
        conditions = dict.fromkeys(filter(None, (self.condition, other.condition)))
        options = merged_options(self.options, other.options)
        return Reading(", and ".join(conditions), options, self.confirms + other.confirms)


class Question(InputError):
    """``readings`` are untried, the best supported first. ``otherwise`` is what else could mend
    the problem; it names options, but gives them no values.
    """

    def __init__(self, problem: str, readings: Sequence[Reading] = (), otherwise: str = "") -> None:
        super().__init__(f"{problem} {otherwise}".strip())
        self.problem = problem
        self.readings = list(readings)
        self.otherwise = otherwise


def merged_options(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Merge two sets of options.

    The second's values replace the first's, but filters by column add up.
    """
    merged = {**first, **second}
    for name, added in second.items():
        if isinstance(added, Mapping) and isinstance(earlier := first.get(name), Mapping):
            more = {x: [*as_list(earlier[x]), *as_list(added[x])] for x in added if x in earlier}
            merged[name] = {**earlier, **added, **more}
    return merged


def read_or_ask(
    read: Callable[[dict[str, Any], frozenset[str]], T],
    options: Mapping[str, Any],
    describe: Callable[[T], str],
    n_cells: int,
) -> T:
    """Read with these options, or raise an error that lists the readings which load.

    ``read`` takes the options, and the names of those that are confirmed.
    """
    confirmed = frozenset(name for name, value in options.items() if value is not None)
    try:
        return read(dict(options), confirmed)
    except Question as error:
        question = _without_frames(error)

    def outcome(reading: Reading) -> str:
        added = merged_options(options, reading.options)
        return describe(read(added, confirmed | set(reading.confirms)))

    most = min(max(_CELLS_IN_ALL_TRIALS // max(n_cells, 1), _FEWEST_TRIALS), _MOST_TRIALS)
    trials = _Trials(outcome, set(options), most)
    hints = list(islice(trials.hints(question, Reading("", {}), depth=1), _MOST_PRINTED))
    raise InputError(_message(question, hints, trials.failures))


def _without_frames(question: Question) -> Question:
    """Copy a question without its traceback.

    A traceback keeps all that the failed reading had made, which may be large.
    """
    return Question(question.problem, question.readings, question.otherwise)


class _Trials:
    """``outcome`` describes what a reading gives, and ``options`` are those that the reader has."""

    def __init__(self, outcome: Callable[[Reading], str], options: set[str], most: int) -> None:
        self._outcome, self._options, self._most = outcome, options, most
        self._tried: list[Reading] = []
        self._loaded: list[Mapping[str, Any]] = []
        self.failures: list[str] = []

    def hints(self, question: Question, so_far: Reading, depth: int) -> Iterator[str]:
        """Yield a hint for each reading that loads, at once or after further questions."""
        for answer in (each for each in question.readings if not each.overturns(so_far)):
            reading = so_far.followed_by(answer)
            is_new = reading not in self._tried and reading.options not in self._loaded
            is_possible = set(reading.options) <= self._options and len(self._tried) < self._most
            if not (is_new and is_possible):
                continue
            outcome = self._run(reading)
            if isinstance(outcome, str):
                yield _hint(reading, outcome)
            elif outcome is not None and depth < _MOST_QUESTIONS:
                yield from islice(self.hints(outcome, reading, depth + 1), _MOST_FOLLOW_UPS)

    def _run(self, reading: Reading) -> str | Question | None:
        """Try a reading, and return what it gives or the question that it raises; None
        if it fails.
        """
        self._tried.append(reading)
        try:
            outcome = self._outcome(reading)
        except InputError as error:
            self.failures.append(str(error))
            return _without_frames(error) if isinstance(error, Question) else None
        self._loaded.append(reading.options)
        return outcome


def _hint(reading: Reading, outcome: str) -> str:
    """Word a reading as a hint.

    A value of None takes an option away, except that it is a scale without ends.
    """
    removed = [name for name, x in reading.options.items() if x is None and name != "scale"]
    added = (option(name, x) for name, x in reading.options.items() if name not in removed)
    without = "".join(f" Leave out `{name}=`." for name in removed)
    explanation = f"If {reading.condition}: {outcome}." if reading.condition else f"{outcome}."
    return f"  {' '.join(added)}\n      {explanation}{without}"


def _message(question: Question, hints: list[str], failures: list[str]) -> str:
    if not hints:
        # The likeliest reading met another problem, which the user would meet next.
        others = [text for text in failures if text != str(question)]
        return "\n".join([str(question), *(f"Also: {text}" for text in others[:1])])
    heading = "This loads:" if len(hints) == 1 else "These load, the best supported first:"
    lines = [question.problem, heading, *hints]
    if question.otherwise:
        lines.append(f"Otherwise, {question.otherwise[0].lower()}{question.otherwise[1:]}")
    return "\n".join(lines)
