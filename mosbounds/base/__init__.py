"""What every layer uses: errors, array helpers, progress and notes."""

from mosbounds.base.arrays import (
    Floats,
    Ints,
    Labelled,
    Mask,
    as_floats,
    as_list,
    as_vector,
    chunks,
)
from mosbounds.base.errors import (
    DomainError,
    InputError,
    all_or_error,
    listing,
    option,
    require_choice,
    require_positive,
    require_result,
)
from mosbounds.base.notes import Note, caution
from mosbounds.base.progress import track
from mosbounds.base.questions import Question, Reading, read_or_ask
