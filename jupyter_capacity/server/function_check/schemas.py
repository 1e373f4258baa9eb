"""What the routes of "Check my function" take and give."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from jupyter_capacity.functions.constants import CHOICES, SERIALIZER_MODULES, CallEnding, Stage
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import reading
from jupyter_capacity.model.wording import quoted

MAX_EXPRESSION_CHARACTERS = 10_000
MAX_SOURCES = 50


def _refuse_if_long(expression: object) -> object:
    if isinstance(expression, str) and len(expression) > MAX_EXPRESSION_CHARACTERS:
        message = f"expression is longer than {MAX_EXPRESSION_CHARACTERS:,} characters."
        raise InvalidInput(message, field="expression", code="too_large")
    return expression


def _known_serializer(field: str, name: str | None) -> str | None:
    if name is not None and name not in SERIALIZER_MODULES:
        choices = ", ".join(SERIALIZER_MODULES)
        message = f"There is no serializer {quoted(name)}. Choose from {choices}."
        raise InvalidInput(message, field=field, code="unknown_serializer")
    return name


def _identifiers(field: str, names: list[str]) -> list[str]:
    for name in names:
        if not name.isidentifier():
            message = f"provided takes the names of globals, and {quoted(name)} is not one."
            raise InvalidInput(message, field=field)
    return names


_Id = Annotated[
    str,
    # Python's `$` alone would let a final line break through.
    Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$(?!\n)"),
    reading(expected="up to 64 letters, digits and hyphens"),
]
_Serializer = Annotated[str, Meta(extra_json_schema={"enum": list(SERIALIZER_MODULES)})]
_Way = Annotated[str, Meta(extra_json_schema={"enum": list(CHOICES)})]
_Expression = Annotated[
    str, Meta(max_length=MAX_EXPRESSION_CHARACTERS), reading(prepare=_refuse_if_long)
]
_Data = Annotated[
    Annotated[str, Meta(max_length=MAX_EXPRESSION_CHARACTERS)] | list[Any] | None,
    reading(expected=f"a list, or up to {MAX_EXPRESSION_CHARACTERS:,} characters of Python"),
]
_Sources = Annotated[
    list[str],
    Meta(max_length=MAX_SOURCES),
    reading(expected=f"a list of up to {MAX_SOURCES} texts"),
]


class KernelQuestion(Struct, omit_defaults=True, kw_only=True):
    kernel_id: str
    id: _Id | None = None
    """Chosen by the client, to follow or cancel the request while it is under way."""


class FunctionCheck(KernelQuestion):
    expression: _Expression
    environment: str | None = None
    """A configured name, never a path. By default, a live Spark session's workers, or `kernel`."""
    serializer: Annotated[_Serializer | None, reading(clean=_known_serializer)] = None
    """By default, the engine's own, or `cloudpickle`."""
    run: bool = False
    provided: Annotated[list[str], reading(clean=_identifiers, expected="a list of names")] = []
    args: _Data = None
    """The arguments of one call: values, or Python that the kernel evaluates."""
    sample: _Data = None
    """Rows to call it on, or Python that gives rows, a DataFrame or an RDD."""
    by: _Way | None = None
    """How a plain function gets the sample. By default, as the cells or its parameters suggest."""
    source: str = ""
    """The cell that the function was chosen in. The kernel's must be the one that it defines."""
    other_sources: _Sources = []
    """Further cells that may hand the function to an engine. None of them is run."""


class SampleQuestion(KernelQuestion):
    expression: _Expression
    sources: _Sources = []
    """Cells that may hand the function to an engine. None of them is run."""


class KernelData(Struct):
    name: str
    kind: Literal["spark", "rdd", "pandas"]
    columns: list[str]


class SampleChoices(Struct):
    frames: list[KernelData]
    suggested: str | None
    """Python for the rows that a cell gives the function."""


class CellText(KernelQuestion):
    source: str = ""
    cursor: int | None = None
    """An offset in code points."""


class CellFunctions(Struct):
    functions: list[str]
    """Expressions to check, the likeliest first."""


class CheckChoices(Struct):
    """Without a Spark session or an engine's wrapper, the first of each is the default."""

    environments: list[str]
    serializers: list[str]


class CheckProgress(Struct):
    state: Literal["waiting", "running"] = "waiting"


class FunctionFinding(Struct):
    path: str
    message: str
    """Code stands between backticks."""
    fix: str
    traceback: str | None


class FunctionReport(Struct):
    ok: bool
    summary: str
    function: str
    stage: Stage
    problems: list[FunctionFinding]
    warnings: list[FunctionFinding]
    size_bytes: int
    serializer: _Serializer
    environment: str
    python: str | None
    """The target's interpreter; null when the dump failed."""
    python_version: str | None
    called: bool
    call_ending: CallEnding | None
    """`stopped` is at a stand-in or a limit, and `unfit` a result that Spark cannot use."""
    call_summary: str | None
    """How the sample was given to the function."""
    rows: int
    """How many of the sample's rows the function got through."""
