"""Evaluates what the user typed for the function, its arguments and its sample."""

from __future__ import annotations

import re
from types import FunctionType
from typing import Any

from .. import markers
from ..report import CheckError, Finding, error_text, one_line


def shown(expression: str) -> str:
    return one_line(expression, 80)


def evaluate(expression: str, namespace: dict[str, Any], as_written: str | None = None) -> Any:
    text = shown(as_written or expression)
    try:
        # With separate locals, a `:=` in the expression changes none of the user's variables.
        return eval(compile(expression.strip(), "<expression>", "eval"), namespace, {})
    except NameError as error:
        unknown = re.search(r"'(\w+)'", str(error))
        name = unknown[1] if unknown else text
        message = f"`{name}` is not defined yet. Run the cell that defines it first."
        raise CheckError("not_defined", message) from None
    except (Exception, SystemExit) as error:
        message = f"`{text}` cannot be evaluated: {error_text(error)}"
        raise CheckError("invalid_expression", message) from None


def evaluate_arguments(text: str, namespace: dict[str, Any]) -> tuple[Any, ...]:
    """Takes `3, "a"` as in a call, and the tuple `(3, "a")` too."""
    arguments = tuple(evaluate(f"[{text}\n]", namespace, text))
    is_a_tuple = len(arguments) == 1 and type(arguments[0]) is tuple and text.strip()[-1] != ","
    return arguments[0] if is_a_tuple else arguments


def stand_in_for_unknowns(fn: object) -> list[Finding]:
    """A typed lambda's default of `...` is a variable that has a value only during the job."""
    if type(fn) is not FunctionType or fn.__code__.co_filename != "<expression>":
        return []
    code = fn.__code__
    defaults = dict(zip(code.co_varnames[: code.co_argcount][::-1], (fn.__defaults__ or ())[::-1]))
    keywords = dict(fn.__kwdefaults__ or {})
    unknown = [name for name, value in {**defaults, **keywords}.items() if value is ...]
    for name in unknown:
        (keywords if name in keywords else defaults)[name] = markers.Marker(markers.provided, name)
    fn.__defaults__, fn.__kwdefaults__ = tuple(defaults.values())[::-1], keywords
    return [
        Finding(
            name,
            f"`{name}` has a value only while the code around the lambda runs, so the check cannot "
            "tell whether that ships.",
            f"In the function's text, put a value in place of `{name}=...`.",
        )
        for name in unknown
    ]
