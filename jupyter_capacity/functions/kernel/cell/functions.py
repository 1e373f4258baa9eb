"""Finds the functions that a notebook cell offers for checking."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from ...origins import is_users_class, is_users_function
from ..engines import is_function, unwrap
from .hand_offs import MERGES, HandOff, from_a_factory, hand_offs
from .lambdas import instances_of, standing_alone
from .syntax import DEFINITIONS, SCOPES, UNDEFINED, Cell, dotted_name, look_up

_MOST = 30
_ALSO_OF_PANDAS_OR_POOLS = ("map", "apply", "filter", "reduce", "submit")
_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")


class _Rank(IntEnum):
    HANDED_OFF = 0
    DEFINED = 1
    METHOD = 2
    STAYS_HERE = 3
    """A lambda for `sorted`, or a function that itself starts the job."""


class _Offer(NamedTuple):
    expression: str
    rank: _Rank
    node: Any


def functions_in(source: str, cursor: int | None, namespace: Mapping[str, Any]) -> list[str]:
    """Expressions for the cell's functions. The first is the one that the user likely means."""
    cell = Cell(source)
    line = source.count("\n", 0, cursor) + 1 if cursor else 0
    # A cell's last function usually uses the others.
    offers = sorted(_offers(cell, namespace), key=lambda each: -each.rank)[::-1]
    names = [
        each.expression
        for each in offers
        if each.rank < _Rank.STAYS_HERE and each.node.lineno <= line <= each.node.end_lineno
    ][:1]
    names += [each.expression for each in offers]
    if not cell.parses:
        names = re.findall(r"^(?:async +)?def +(\w+)", source, flags=re.M)[::-1]
    if pointed := None if cursor is None else _name_at(source, cursor):
        value = look_up(pointed, namespace)
        is_demoted = any(e.expression == pointed and e.rank is _Rank.STAYS_HERE for e in offers)
        is_alone = source.strip() == pointed and is_function(value)
        if (_is_users_callable(value) and not is_demoted) or is_alone:
            names.insert(0, pointed)
    if not names:
        used = _DOTTED_NAME.findall(source)
        names = [name for name in used if _is_users_callable(look_up(name, namespace))]
    if not names and pointed and look_up(pointed.partition(".")[0], namespace) is UNDEFINED:
        names = [pointed] if source.strip() == pointed else []
    return list(dict.fromkeys(names))[:_MOST]


def _name_at(source: str, cursor: int) -> str | None:
    names = _DOTTED_NAME.finditer(source)
    return next((each[0] for each in names if each.start() <= cursor <= each.end()), None)


def _offers(cell: Cell, namespace: Mapping[str, Any]) -> Iterator[_Offer]:
    handed = [each for each in hand_offs(cell, namespace) if _is_for_an_engine(cell, each)]
    drivers = {scope for each in handed for scope in cell.ancestors(each.call)}
    # A function that merges what another made of the rows comes after that other.
    sent = {e.function: _Rank.DEFINED if e.method == MERGES else _Rank.HANDED_OFF for e in handed}
    for node in cell.nodes():
        holder = cell.parent(node)
        scopes = [e for e in cell.ancestors(node) if isinstance(e, SCOPES)]
        rank = _Rank.STAYS_HERE if node in drivers else _Rank.DEFINED
        if not scopes and _is_wrapped(node, namespace):
            yield _Offer(node.name, _Rank.HANDED_OFF, node)
        elif isinstance(node, DEFINITIONS) and not scopes:
            yield _Offer(node.name, rank, node)
        elif isinstance(node, DEFINITIONS) and scopes == [holder] and node.name[0] != "_":
            for name in instances_of(holder.name, namespace):
                if is_function(look_up(f"{name}.{node.name}", namespace)):
                    yield _Offer(f"{name}.{node.name}", max(rank, _Rank.METHOD), node)
        elif not scopes and (assigned := _assigned_function(node, namespace)):
            yield _Offer(assigned, _Rank.HANDED_OFF if node in drivers else _Rank.DEFINED, node)
        elif isinstance(node, ast.Lambda) and not _has_a_name(cell, node, scopes, namespace):
            rank = sent.get(node, _Rank.STAYS_HERE)
            yield _Offer(standing_alone(cell, node, namespace), rank, node)
        elif node in sent and (text := _handed(cell, node, scopes, namespace)):
            yield _Offer(text, sent[node], node)


def _is_for_an_engine(cell: Cell, found: HandOff) -> bool:
    """In a function, a `map` or an `apply` on a variable of its own is as likely to be pandas'."""
    scope = next((e for e in cell.ancestors(found.call) if isinstance(e, DEFINITIONS)), None)
    if scope is None or (found.package and found.call not in scope.decorator_list):
        return True
    if found.method in _ALSO_OF_PANDAS_OR_POOLS:
        return bool(re.search("(?i)rdd|parallelize|textFile", ast.unparse(found.call.func)))
    return found.call not in scope.decorator_list


def _is_wrapped(node: ast.AST, namespace: Mapping[str, Any]) -> bool:
    """As by `@udf`."""
    return isinstance(node, SCOPES) and unwrap(namespace.get(node.name)).engine is not None


def _has_a_name(
    cell: Cell, node: ast.Lambda, scopes: list[Any], namespace: Mapping[str, Any]
) -> bool:
    """As in `f = lambda ...` and `f = udf(lambda ...)`, which are offered as `f`."""
    holder = cell.parent(node)
    statement = cell.parent(holder) if isinstance(holder, ast.Call) else holder
    return not scopes and _assigned_function(statement, namespace) is not None


def _handed(
    cell: Cell, node: ast.expr, scopes: list[Any], namespace: Mapping[str, Any]
) -> str | None:
    """An expression for what is handed off by name, or made in place, as a `partial` is."""
    if isinstance(node, ast.Call):
        is_partial = (dotted_name(node.func) or "").rpartition(".")[2] == "partial"
        is_processor = "transformWithState" in ast.dump(cell.parent(node)) or any(
            getattr(each, "arg", None) == "statefulProcessor" for each in cell.ancestors(node)
        )
        is_offered = is_partial or is_processor or from_a_factory(node, namespace)
        return cell.text_of(node) if is_offered and not scopes else None
    name = dotted_name(node) or ""
    if name.startswith("self.") and isinstance(holder := scopes and scopes[-1], ast.ClassDef):
        name = "".join(instances_of(holder.name, namespace)[-1:]) + name.removeprefix("self")
    is_defined_here = any(isinstance(e, DEFINITIONS) and e.name == name for e in cell.tree.body)
    return name if is_defined_here or is_function(look_up(name, namespace)) else None


def _assigned_function(node: ast.AST, namespace: Mapping[str, Any]) -> str | None:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)):
        return None
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if not isinstance(target, ast.Name) or target.id == "_":
        return None
    if target.id in namespace:
        value = namespace[target.id]
        is_offered = is_function(value) and not issubclass(type(value), type)
        return target.id if is_offered or isinstance(node.value, ast.Lambda) else None
    is_partial = isinstance(node.value, ast.Call) and "partial" in ast.dump(node.value.func)
    return target.id if is_partial or isinstance(node.value, ast.Lambda) else None


def _is_users_callable(value: Any) -> bool:
    if unwrap(value).engine:
        return True
    value = value.__func__ if type(value) is MethodType else value
    if type(value) is FunctionType:
        return is_users_function(value)
    return type(value) is partial or (callable(value) and is_users_class(type(value)))
