"""What the routes of "Check my function" take and give."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from jupyter_capacity.functions.kernel.serializers import SERIALIZER_MODULES
from jupyter_capacity.functions.report import OWN_ENVIRONMENT, Stage
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import reading

MAX_EXPRESSION_CHARACTERS = 10_000


def _refuse_if_long(expression: object) -> object:
    if isinstance(expression, str) and len(expression) > MAX_EXPRESSION_CHARACTERS:
        message = f"expression is longer than {MAX_EXPRESSION_CHARACTERS:,} characters."
        raise InvalidInput(message, field="expression", code="too_large")
    return expression


_Id = Annotated[
    str,
    # Python's `$` alone would let a final line break through.
    Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$(?!\n)"),
    reading(expected="up to 64 letters, digits and hyphens"),
]
_Serializer = Annotated[str, Meta(extra_json_schema={"enum": list(SERIALIZER_MODULES)})]


class KernelQuestion(Struct, omit_defaults=True, kw_only=True):
    kernel_id: str
    id: _Id | None = None
    """Chosen by the client, to follow or cancel the request while it is under way."""


class FunctionCheck(KernelQuestion):
    expression: Annotated[
        str, Meta(max_length=MAX_EXPRESSION_CHARACTERS), reading(prepare=_refuse_if_long)
    ]
    environment: str = OWN_ENVIRONMENT
    """A configured name, never a path."""
    serializer: _Serializer = "cloudpickle"
    run: bool = False
    provided: Annotated[list[str], reading(expected="a list of names")] = []


class CellText(KernelQuestion):
    source: str = ""
    cursor: int | None = None
    """An offset in code points."""


class CellFunctions(Struct):
    functions: list[str]
    """Expressions to check, the likeliest first."""


class CheckChoices(Struct):
    """The first of each is the default."""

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
