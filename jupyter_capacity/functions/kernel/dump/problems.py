"""Reports each object that did not dump as a problem, with its path and a fix."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest
from types import FunctionType
from typing import Any

from ...origins import is_users_class
from ...report import Finding, code_list
from .kinds import known_kind, noun_for
from .references import Locator, Reference

_LISTED_IN_FULL = 40
_LISTED_OF_MANY = 20
_SAMPLES_OF_A_SHAPE = 3
_TRACED_PER_TYPE = 20_000


def dump_problems(locator: Locator) -> list[Finding]:
    recording = locator.recording
    counts: Counter[type] = Counter()
    traced = []
    for obj, _ in recording.failures.values():
        counts[type(obj)] += 1
        if counts[type(obj)] <= _TRACED_PER_TYPE:
            traced.append(obj)
    located = locator.locate(traced)

    problems: dict[tuple[int, str], Finding] = {}
    for obj in traced:
        nearest, *others = located[id(obj)]
        error = recording.failures[id(obj)][1]
        # If a variable's lock is also inside a queue, the queue is a problem too.
        enclosed = [each for each in others if each.enclosing and known_kind(each.enclosing.obj)]
        for reference in (nearest, *enclosed):
            key = id(reference.shown.obj), reference.shown.path
            if key not in problems:
                aliases = _aliases(reference, others if reference is nearest else [], locator)
                problems[key] = _problem(obj, error, reference, aliases)

    findings = abridge(problems.values(), untraced=len(recording.failures) - len(traced))
    return [_too_deep(locator), *findings] if recording.too_deep else findings


def _problem(obj: Any, error: str, reference: Reference, aliases: str) -> Finding:
    shown = reference.shown
    kind = known_kind(shown.obj)
    if kind:
        message, fix = f"`{shown.path}` is {kind.noun}, which cannot be shipped.", kind.fix
    elif shown.obj is obj:
        message = f"`{shown.path}` is {noun_for(obj)}, which cannot be shipped ({error})."
        fix = _fix_for_unknown(obj, error)
    else:
        inside = reference.obj is obj and reference.path.startswith(shown.path)
        where = f" at `{reference.path}`" if inside else ""
        message = (
            f"`{shown.path}` is {noun_for(shown.obj)} that holds {noun_for(obj)}{where}, "
            "which cannot be shipped."
        )
        fix = _fix_for_holder(shown, obj)
    return Finding(shown.path, message + origin_note(shown) + aliases, fix)


def _fix_for_holder(holder: Reference, held: object) -> str:
    if type(holder.obj) is cached_property:
        return "Before Python 3.12, `cached_property` has a lock of its own. Use `property`."
    kind = known_kind(held)
    if kind and is_users_class(type(holder.obj)):
        return kind.fix
    return f"Create `{holder.path}` inside the function."


def _fix_for_unknown(obj: object, error: str) -> str:
    if type(obj) is FunctionType and error.startswith("RecursionError"):
        return (
            "dill cannot follow functions that call each other. Define them inside one "
            "function, or use cloudpickle."
        )
    if "not the same object" in error:
        return "Its definition has been run again since it was made. Create it again."
    if is_users_class(type(obj)):
        return "Correct its class's `__getstate__` or `__reduce__`, or create it in the function."
    return "Create it inside the function, or ship the plain data that it is made from."


def origin_note(reference: Reference) -> str:
    """How the function comes to hold the path's first name, where that is not obvious."""
    text = f" It comes from {reference.note}." if reference.note else ""
    if len(reference.functions) > 1:
        text += f" It is used through {' → '.join(f'`{name}`' for name in reference.functions)}."
    return text


def _aliases(reference: Reference, others: list[Reference], locator: Locator) -> str:
    paths = [each.path for each in others if each.obj is reference.obj and not each.enclosing]
    paths.append(locator.variable_for(reference.shown.obj) or reference.shown.path)
    names = [name for name in dict.fromkeys(paths) if name != reference.shown.path]
    if not names:
        return ""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f" It is also known as {code_list(names[:5])}{more}."


def _too_deep(locator: Locator) -> Finding:
    references = locator.along(locator.recording.too_deep)
    repeats = Counter(reference.step for reference in references)
    start = next(
        (index for index, reference in enumerate(references) if repeats[reference.step] > 5), 2
    )
    path = references[max(min(start - 1, len(references) - 1), 0)].shown.path
    return Finding(
        path,
        f"`{path}` is nested too deeply to be shipped: the pickler reaches the recursion limit.",
        "Ship it in a flat form, such as a list of nodes that refer to each other by index.",
    )


def abridge(findings: Iterable[Finding], untraced: int = 0) -> list[Finding]:
    """All of a few findings; of many, samples of each shape and a count of the rest."""
    everything = list(findings)
    if len(everything) <= _LISTED_IN_FULL and not untraced:
        return everything
    shapes: dict[str, list[Finding]] = {}
    for each in everything:
        shape = re.sub(r"\[[^]]*\]|\d+", "", each.path)
        shapes.setdefault(shape + each.fix, []).append(each)
    # The rarest first: one connection among a thousand locks must not be the one left out.
    groups = sorted(shapes.values(), key=len)
    peers = Counter(group[0].fix for group in groups)
    groups.sort(key=lambda group: peers[group[0].fix])
    rounds = zip_longest(*(group[:_SAMPLES_OF_A_SHAPE] for group in groups))
    listed = [each for row in rounds for each in row if each][:_LISTED_OF_MANY]
    left_out = len(everything) - len(listed) + untraced
    rest = next(each for each in reversed(everything) if each not in listed)
    summary = Finding(
        rest.path,
        f"{left_out:,} more like these are not listed, such as `{rest.path}`.",
        "Deal with those above, and check again.",
    )
    return [*listed, summary]
