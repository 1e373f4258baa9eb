"""Reads from bytecode which names a function uses, and which of them every call must reach."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from types import CodeType
from typing import Literal, NamedTuple

_GLOBAL_READS = ("LOAD_GLOBAL", "LOAD_NAME")
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_RETURNS = ("RETURN_VALUE", "RETURN_CONST")
_RAISES = ("RAISE_VARARGS", "RERAISE")


class Use(NamedTuple):
    kind: Literal["global", "assigned", "import", "attribute", "variable", "code"]
    name: str
    members: tuple[str, ...] = ()
    """The names after `from name import`."""


def global_names(code: CodeType) -> set[str]:
    names = {each.argval for each in dis.get_instructions(code) if each.opname.endswith("_GLOBAL")}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= global_names(constant)
    return names


def uses(code: CodeType) -> dict[Use, bool]:
    """Each use, and whether it is certain: on every way to a return, and outside any `try`."""
    instructions = list(dis.get_instructions(code))
    at = dict(_uses_by_index(instructions))
    guarded = _guarded(code, instructions)
    bits = {use: 1 << index for index, use in enumerate(dict.fromkeys(at.values()))}
    unguarded = {index: bits[use] for index, use in at.items() if index not in guarded}
    certain = _on_every_path(instructions, unguarded)
    found = {use: bool(certain & bit) for use, bit in bits.items()}
    for index, constant in enumerate(code.co_consts):
        if isinstance(constant, CodeType):
            # Lambdas and comprehensions run where they stand; a nested `def` must be used.
            runs = found.get(Use("code", str(index)), False) and (
                constant.co_name.startswith("<")
                or found.get(Use("variable", constant.co_name), False)
            )
            for use, is_certain in uses(constant).items():
                if use.kind != "code":
                    found[use] = found.get(use, False) or (runs and is_certain)
    return found


def _uses_by_index(listed: list[dis.Instruction]) -> Iterator[tuple[int, Use]]:
    class_names = {each.argval for each in listed if each.opname == "STORE_NAME"}
    class_names |= {"__name__", "__annotations__"}
    for index, each in enumerate(listed):
        if each.opname in _GLOBAL_READS:
            if each.argval not in class_names:
                yield index, Use("global", each.argval)
        elif each.opname == "STORE_GLOBAL":
            yield index, Use("assigned", each.argval)
        elif each.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield index, Use("attribute", each.argval)
        elif each.opname in ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK", "LOAD_DEREF"):
            yield index, Use("variable", each.argval)
        elif each.opname == "LOAD_CONST" and isinstance(each.argval, CodeType):
            yield index, Use("code", str(each.arg))
        elif each.opname == "IMPORT_NAME":
            before = [
                one for one in listed[max(index - 6, 0) : index] if "EXTEND" not in one.opname
            ]
            level, members = before[-2].argval, before[-1].argval
            if not level:
                yield index, Use("import", each.argval, members or ())


def _guarded(code: CodeType, listed: list[dis.Instruction]) -> set[int]:
    """The instructions whose failure an `except` clause or `suppress` may catch."""
    index_of = {each.offset: index for index, each in enumerate(listed)}
    suppresses = "suppress" in code.co_names
    guarded: set[int] = set()
    for index, each in enumerate(listed):  # Up to Python 3.10.
        if each.opname in ("SETUP_FINALLY", "SETUP_WITH"):
            handler = index_of[each.argval]
            is_except = listed[handler].opname in ("DUP_TOP", "POP_TOP")
            if is_except or (suppresses and each.opname == "SETUP_WITH"):
                guarded.update(range(index, handler))

    handler_of = {
        index_of[offset]: index_of[entry.target]
        for entry in getattr(dis.Bytecode(code), "exception_entries", ())
        for offset in range(entry.start, entry.end, 2)
        if offset in index_of
    }
    catching = {each for each in set(handler_of.values()) if _catches(listed, each, suppresses)}
    for index in handler_of:
        passed = [index]
        while passed[-1] in handler_of and handler_of[passed[-1]] not in passed:
            passed.append(handler_of[passed[-1]])
        if catching.intersection(passed[1:]):
            guarded.add(index)
    return guarded


def _catches(listed: list[dis.Instruction], handler: int, suppresses: bool) -> bool:
    if listed[handler].opname != "PUSH_EXC_INFO":
        return False
    following = listed[handler + 1].opname
    if following in ("POP_TOP", "WITH_EXCEPT_START"):
        return following == "POP_TOP" or suppresses
    for each in listed[handler:]:
        if each.opname in ("CHECK_EXC_MATCH", "CHECK_EG_MATCH"):
            return True
        if each.opcode in _JUMPS or each.opname in _RAISES:
            break
    return False


def _on_every_path(listed: list[dis.Instruction], bit_at: dict[int, int]) -> int:
    """The bits that all ways from the start to a return pass. A `for` loop is taken to run."""
    index_of = {each.offset: index for index, each in enumerate(listed)}
    arriving = {0: 0}
    pending = [0]
    while pending:
        index = pending.pop()
        leaving = arriving[index] | bit_at.get(index, 0)
        for following in _successors(listed, index_of, index):
            merged = arriving.get(following, -1) & leaving
            if following < len(listed) and merged != arriving.get(following):
                arriving[following] = merged
                pending.append(following)
    for ends in (_RETURNS, _RAISES):
        masks = [mask for index, mask in arriving.items() if listed[index].opname in ends]
        if masks:
            common = -1
            for mask in masks:
                common &= mask
            return common
    return 0


def _successors(listed: list[dis.Instruction], index_of: dict[int, int], index: int) -> list[int]:
    each = listed[index]
    if each.opname in _RETURNS or each.opname in _RAISES:
        return []
    if each.opcode not in _JUMPS or each.opname.startswith(("SETUP_", "FOR_ITER")):
        return [index + 1]
    target = index_of[each.argval]
    while listed[target].opname == "EXTENDED_ARG":
        target += 1
    if target < index and listed[target].opname == "FOR_ITER":
        target = index_of[listed[target].argval]
    return [target] if each.opname in _ALWAYS_JUMPS else [index + 1, target]
