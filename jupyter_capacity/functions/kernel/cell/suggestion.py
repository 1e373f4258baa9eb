"""Finds an expression for the rows that a use gives the function."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...origins import class_names
from ..engines import is_spark_frame
from .purity import calls_users_code, consumer_in
from .syntax import Cell, chain_of, first_name, names_in
from .uses import ROWS, Use

_READER_OPTIONS = ("option", "options", "format", "schema")


class Suggestion(NamedTuple):
    data: str | None = None
    replaced: str | None = None


def suggest(cell: Cell, use: Use, reassigned: set[str], namespace: Mapping[str, Any]) -> Suggestion:
    """`reassigned` has the variables that the cell gives another value, from the use on."""
    replaced = None
    forms = (each for each in use.lineage if "readStream" not in ast.dump(each))
    for rows in (each for form in forms for each in chain_of(form)):
        name = first_name(rows)
        if name in (None, ROWS) or not _can_be_a_sample(rows, use, namespace):
            continue
        if name not in reassigned:
            text = cell.text_of(rows) if cell.parent(rows) else ast.unparse(rows)
            return Suggestion(text, replaced)
        replaced = replaced or name
        # Its plan still has the function's input, unless that was grouped.
        if is_spark_frame(namespace.get(name)) and not use.method.startswith("apply"):
            return Suggestion(name, replaced)
    return Suggestion(None, replaced)


def _can_be_a_sample(rows: ast.expr, use: Use, namespace: Mapping[str, Any]) -> bool:
    if any(use.names.get(each) is not namespace.get(each) for each in names_in(rows)):
        return False
    if consumer_in(rows, namespace) or calls_users_code(rows, namespace):
        return False
    start = class_names(namespace.get(first_name(rows) or ""), "pyspark")
    if start & {"SparkContext", "SparkSession"}:
        method = getattr(getattr(rows, "func", None), "attr", None)
        if method in (None, *_READER_OPTIONS):
            return False
    return getattr(rows, "attr", "") != "rdd"
