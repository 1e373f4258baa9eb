"""Which instructions every call must pass, and which stand where a failure may be caught."""

from __future__ import annotations

import dis
from functools import reduce
from operator import and_
from types import CodeType

_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_ALWAYS_JUMPS = ("JUMP_FORWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_RETURNS = ("RETURN_VALUE", "RETURN_CONST")
_RAISES = ("RAISE_VARARGS", "RERAISE")
_BLOCK_STARTS = ("SETUP_FINALLY", "SETUP_WITH", "SETUP_ASYNC_WITH")
_MATCHES = ("CHECK_EXC_MATCH", "CHECK_EG_MATCH")
_FILLERS = ("NOP", "NOT_TAKEN", "TO_BOOL", "EXTENDED_ARG")
_MAKES_A_LITERAL = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT", "BUILD_")


def guarded_instructions(code: CodeType, listed: list[dis.Instruction]) -> set[int]:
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


def on_every_path(
    listed: list[dis.Instruction], bits_at: list[int], not_taken: set[tuple[int, int]]
) -> int:
    """The bits that all ways from the start to a return pass. A `for` loop is taken to run."""
    index_of = {each.offset: index for index, each in enumerate(listed)}
    arriving = {0: 0}
    pending = [0]
    while pending:
        index = pending.pop()
        leaving = arriving[index] | bits_at[index]
        for following in _successors(listed, index_of, index):
            if (index, following) in not_taken:
                continue
            merged = arriving.get(following, -1) & leaving
            if following < len(listed) and merged != arriving.get(following):
                arriving[following] = merged
                pending.append(following)
    for ends in (_RETURNS, _RAISES):
        if masks := [mask for index, mask in arriving.items() if listed[index].opname in ends]:
            return reduce(and_, masks)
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


def null_guards(listed: list[dis.Instruction], parameters: set[str]) -> set[tuple[int, int]]:
    """The jumps by which a null or empty argument leaves at once, with a literal or with itself."""
    index_of = {each.offset: index for index, each in enumerate(listed)}
    guards = set()
    for index, each in enumerate(listed):
        if not each.opname.startswith("POP_JUMP"):
            continue
        before = [one for one in listed[max(index - 6, 0) : index] if one.opname not in _FILLERS]
        jumps_if_null = each.opname.endswith(("IF_NONE", "IF_FALSE"))
        if before and before[-1].opname == "IS_OP" and before[-2].argval is None:
            jumps_if_null = jumps_if_null == bool(before[-1].arg)
            del before[-2:]
        if before and _loads(before[-1], parameters):
            way_out = _successors(listed, index_of, index)[jumps_if_null]
            if _returns_at_once(listed[way_out : way_out + 8], parameters):
                guards.add((index, way_out))
    return guards


def _loads(instruction: dis.Instruction, names: set[str]) -> bool:
    return (
        instruction.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) and instruction.argval in names
    )


def _returns_at_once(following: list[dis.Instruction], parameters: set[str]) -> bool:
    for each in following:
        if not (each.opname.startswith((*_FILLERS, *_MAKES_A_LITERAL)) or _loads(each, parameters)):
            return each.opname in _RETURNS
    return False
