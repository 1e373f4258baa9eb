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
_BLOCK_STARTS = ("SETUP_FINALLY", "SETUP_WITH", "SETUP_ASYNC_WITH")
_MATCHES = ("CHECK_EXC_MATCH", "CHECK_EG_MATCH")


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
    at = list(_uses_by_index(instructions))
    guarded = _guarded(code, instructions)
    # A set of uses is an integer with one bit for each.
    bits = {use: 1 << bit for bit, use in enumerate(dict.fromkeys(use for _, use in at))}
    unguarded = [0] * len(instructions)
    for index, use in at:
        unguarded[index] |= 0 if index in guarded else bits[use]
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
        elif "_LOAD_FAST" in each.opname:  # From Python 3.13, two instructions in one.
            for name in each.argval[1:] if each.opname.startswith("STORE") else each.argval:
                yield index, Use("variable", name)
        elif each.opname == "LOAD_CONST" and isinstance(each.argval, CodeType):
            yield index, Use("code", str(each.arg))
        elif each.opname == "IMPORT_NAME":
            # The two instructions before it load the number of leading dots and the members.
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
    for index, each in enumerate(listed):  # Up to Python 3.10, an instruction opens each block.
        if each.opname in ("SETUP_FINALLY", "SETUP_WITH"):
            is_except = listed[index_of[each.argval]].opname in ("DUP_TOP", "POP_TOP")
            if is_except or (suppresses and each.opname == "SETUP_WITH"):
                guarded |= _inside_block(listed, index_of, index)

    handler_of = {  # From Python 3.11, a table gives each instruction its handler.
        index_of[offset]: index_of[entry.target]
        for entry in getattr(dis.Bytecode(code), "exception_entries", ())
        for offset in range(entry.start, entry.end, 2)
        if offset in index_of
    }
    catching = _catching_handlers(listed, handler_of, suppresses)
    for index in handler_of:
        passed = [index]
        while passed[-1] in handler_of and handler_of[passed[-1]] not in passed:
            passed.append(handler_of[passed[-1]])
        if catching.intersection(passed[1:]):
            guarded.add(index)
    return guarded


def _inside_block(listed: list[dis.Instruction], index_of: dict[int, int], setup: int) -> set[int]:
    """Follows the jumps, since Python 3.10 may put the code after a block before its handler."""
    inside = set()
    pending = [(setup + 1, 1)]
    while pending:
        index, depth = pending.pop()
        if depth and index not in inside:
            inside.add(index)
            depth += (listed[index].opname in _BLOCK_STARTS) - (listed[index].opname == "POP_BLOCK")
            pending += [(each, depth) for each in _successors(listed, index_of, index)]
    return inside


def _catching_handlers(
    listed: list[dis.Instruction], handler_of: dict[int, int], suppresses: bool
) -> set[int]:
    """The handlers of `except` and `suppress`, as against `finally` and other `with` blocks."""
    # The test of an `except` clause has the same clean-up handler as the clause's first step.
    tested = {handler_of.get(index) for index, each in enumerate(listed) if each.opname in _MATCHES}
    # A bare `except` starts by dropping the exception.
    openings = ("POP_TOP", "WITH_EXCEPT_START") if suppresses else ("POP_TOP",)
    return {
        index
        for index in set(handler_of.values())
        if listed[index].opname == "PUSH_EXC_INFO"
        and (listed[index + 1].opname in openings or handler_of.get(index) in tested)
    }


def _on_every_path(listed: list[dis.Instruction], bits_at: list[int]) -> int:
    """The bits that all ways from the start to a return pass. A `for` loop is taken to run."""
    index_of = {each.offset: index for index, each in enumerate(listed)}
    arriving = {0: 0}
    pending = [0]
    while pending:
        index = pending.pop()
        leaving = arriving[index] | bits_at[index]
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
