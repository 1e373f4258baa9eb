"""Reads from bytecode which names a function uses, and which of them every call must reach."""

from __future__ import annotations

import dis
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import chain, takewhile
from types import CodeType
from typing import Literal, NamedTuple

from .control_flow import guarded_instructions, null_guards, on_every_path

_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_LOCAL_READS = ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK", "LOAD_DEREF")
_ATTRIBUTE_READS = ("LOAD_ATTR", "LOAD_METHOD")

_Imported = Mapping[str, tuple[str, ...]]
"""For each variable that an import statement binds: the module, and then its attributes."""


class Reach(IntEnum):
    CAUGHT = 0
    """Used only where an `except` clause may catch the failure."""
    POSSIBLE = 1
    CERTAIN = 2
    """On every way to a return, and outside any `try`."""


class Use(NamedTuple):
    kind: Literal[
        "global", "assigned", "import", "imported", "attribute", "set attribute", "variable", "code"
    ]
    """`imported` is the use of a module that the function itself imports."""
    name: str
    members: tuple[str, ...] = ()
    """The names after `from name import`, or the attributes that follow: `name.a.b`."""


def walk_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of every function, class and comprehension nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from walk_code(constant)


def global_names(code: CodeType) -> set[str]:
    instructions = chain.from_iterable(map(dis.get_instructions, walk_code(code)))
    return {each.argval for each in instructions if each.opname.endswith("_GLOBAL")}


def uses(code: CodeType, defaults: int = 0, outer: _Imported | None = None) -> dict[Use, Reach]:
    """Assumes that the parameters are not null, except for the last `defaults` of them."""
    listed = list(dis.get_instructions(code))
    imported = {name: path for name, path in (outer or {}).items() if name in code.co_freevars}
    imported |= _imported_variables(listed)
    at = list(_uses_by_index(listed, imported))
    guarded = guarded_instructions(code, listed)
    # A set of uses is an integer with one bit for each.
    bits = {use: 1 << bit for bit, use in enumerate(dict.fromkeys(use for _, use in at))}
    unguarded = [0] * len(listed)
    found = dict.fromkeys(bits, Reach.CAUGHT)
    for index, use in at:
        if index not in guarded:
            unguarded[index] |= bits[use]
            found[use] = Reach.POSSIBLE
    certain = on_every_path(listed, unguarded, set())
    if guards := null_guards(listed, set(code.co_varnames[: code.co_argcount - defaults])):
        certain |= on_every_path(listed, unguarded, guards)
    found.update((use, Reach.CERTAIN) for use, bit in bits.items() if certain & bit)
    for index, constant in enumerate(code.co_consts):
        if isinstance(constant, CodeType):
            # Lambdas and comprehensions run where they stand; a nested `def` must be used.
            runs = found.get(Use("code", str(index)), Reach.POSSIBLE)
            if not constant.co_name.startswith("<"):
                runs = min(runs, found.get(Use("variable", constant.co_name), Reach.POSSIBLE))
            for use, reach in uses(constant, constant.co_argcount, imported).items():
                if use.kind != "code":
                    found[use] = max(found.get(use, Reach.CAUGHT), min(runs, reach))
    return found


def _uses_by_index(listed: list[dis.Instruction], imported: _Imported) -> Iterator[tuple[int, Use]]:
    class_names = {each.argval for each in listed if each.opname == "STORE_NAME"}
    class_names |= {"__name__", "__annotations__"}
    for index, each in enumerate(listed):
        if each.opname in _GLOBAL_READS:
            if each.argval not in class_names:
                yield index, Use("global", each.argval, _attributes_after(listed, index))
        elif each.opname == "STORE_GLOBAL":
            yield index, Use("assigned", each.argval)
        elif each.opname in _ATTRIBUTE_READS:
            yield index, Use("attribute", each.argval)
        elif each.opname == "STORE_ATTR":
            yield index, Use("set attribute", each.argval)
        elif each.opname in _LOCAL_READS or "_LOAD_FAST" in each.opname:
            *others, name = _variables_read(each)
            yield from ((index, Use("variable", other)) for other in others)
            attributes = _attributes_after(listed, index)
            if path := imported.get(name):
                yield index, Use("imported", path[0], (*path[1:], *attributes))
            else:
                yield index, Use("variable", name, attributes)
        elif each.opname == "LOAD_CONST" and isinstance(each.argval, CodeType):
            yield index, Use("code", str(each.arg))
        elif each.opname == "IMPORT_NAME":
            level, members = _import_arguments(listed, index)
            if not level:
                yield index, Use("import", each.argval, members or ())


def _variables_read(instruction: dis.Instruction) -> tuple[str, ...]:
    if isinstance(instruction.argval, str):
        return (instruction.argval,)
    # From Python 3.13, two instructions in one.
    return tuple(instruction.argval[instruction.opname.startswith("STORE") :])


def _attributes_after(listed: list[dis.Instruction], index: int) -> tuple[str, ...]:
    following = (each for each in listed[index + 1 : index + 12] if "EXTEND" not in each.opname)
    return tuple(e.argval for e in takewhile(lambda e: e.opname in _ATTRIBUTE_READS, following))


def _import_arguments(listed: list[dis.Instruction], index: int) -> tuple[int, tuple[str, ...]]:
    """The two instructions before an import load the number of leading dots and the members."""
    before = [one for one in listed[max(index - 6, 0) : index] if "EXTEND" not in one.opname]
    return before[-2].argval, before[-1].argval


def _imported_variables(listed: list[dis.Instruction]) -> dict[str, tuple[str, ...]]:
    """Leaves out a variable that is also given another value, as `except ImportError` does."""
    values: dict[str, set[tuple[str, ...]]] = {}
    module, members, previous = "", (), listed[0]
    for index, each in enumerate(listed):
        if each.opname == "IMPORT_NAME":
            level, members = _import_arguments(listed, index)  # type: ignore[assignment]
            module = "" if level else each.argval
        elif each.opname.startswith(("STORE_FAST", "STORE_DEREF")):
            path: tuple[str, ...] = ()
            if module and previous.opname == "IMPORT_NAME":
                path = (module.partition(".")[0],)
            elif module and previous.opname == "IMPORT_FROM":
                path = (module, previous.argval) if members else (module,)
            name = each.argval if isinstance(each.argval, str) else each.argval[0]
            values.setdefault(name, set()).add(path)
        previous = previous if "EXTEND" in each.opname else each
    return {name: min(paths) for name, paths in values.items() if len(paths) == 1 and min(paths)}
