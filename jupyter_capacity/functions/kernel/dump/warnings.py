"""What ships without an error, but not as the user would expect."""

from __future__ import annotations

import io
import logging
import pickle
import sys
from collections import Counter
from typing import Any

from ... import markers
from ...report import Finding, size_text
from .problems import abridge
from .recording import ATOMS, Recording
from .references import Locator
from .steps import steps_from

LARGE_PAYLOAD_BYTES = 10 * 2**20
_LARGEST_PARTS = 5
_BYTES_PER_ITEM = 5
_ITEMS_AFTER_A_FAILURE = 50_000


def dump_warnings(recording: Recording, locator: Locator, serializer: str) -> list[Finding]:
    suspects = [(each, _about_logger(each)) for each in recording.instances(logging.Logger)]
    suspects += [
        (each, _about_file(each, serializer))
        for each in recording.instances((io.TextIOWrapper, io.BufferedIOBase, io.FileIO))
    ]
    noted = [(obj, words) for obj, words in suspects if words and id(obj) not in recording.failures]
    findings = []
    for reference, (_, (message, fix)) in zip(locator.nearest([obj for obj, _ in noted]), noted):
        if not reference.enclosing:  # A library looks after its own logger.
            findings.append(Finding(reference.path, f"`{reference.path}` {message}", fix))
    findings = abridge(findings)
    if recording.payload.size_bytes >= LARGE_PAYLOAD_BYTES:
        findings.append(large_payload(recording, locator))
    return findings


def _about_logger(logger: logging.Logger) -> tuple[str, str] | None:
    lost: list[str] = []
    holder: logging.Logger | None = logger
    # The root logger's handlers belong to the process, and a worker has its own.
    while holder and (holder is logger or holder is not logging.root):
        handlers = [each for each in holder.handlers if type(each) is not logging.NullHandler]
        lost += [f"its handler {type(each).__name__}" for each in handlers]
        holder = holder.parent if holder.propagate else None
    level = logger.getEffectiveLevel()
    if level not in (logging.NOTSET, logging.WARNING):
        lost.append(f"its level {logging.getLevelName(level)}")
    if logger.filters:
        lost.append("its filters")
    if not lost:
        return None
    return (
        "is a logger, which ships by name only, without handlers or level. "
        f"It loses {' and '.join(dict.fromkeys(lost))}.",
        "Set up logging inside the function, or name the logger as provided remotely.",
    )


def _about_file(file: Any, serializer: str) -> tuple[str, str] | None:
    streams = (sys.stdout, sys.stderr, sys.__stdin__, sys.__stdout__, sys.__stderr__)
    if any(file is each for each in streams) or not hasattr(file, "mode"):
        return None
    fix = "Ship the path, and open the file inside the function."
    if serializer != "dill":
        return "is an open file, which ships as a copy of its text. Writes to it are lost.", fix
    if "w" in str(file.mode):
        return (
            "is a file opened for writing. dill reopens it on load, which truncates it. "
            "The check used a scratch file in its place.",
            fix,
        )
    return "is a file handle, which dill reopens by name. A worker may not have that file.", fix


def large_payload(recording: Recording, locator: Locator) -> Finding:
    total = recording.payload.size_bytes
    heavy = _heavy_parts(recording, max(total // 50, 1))
    references = locator.nearest([holder for holder, _, _ in heavy])
    sizes: Counter[str] = Counter()
    for reference, (holder, part, size) in zip(references, heavy):
        step = None if reference.enclosing else steps_from(reference.obj, {id(part)}).get(id(part))
        if step and part is not holder:
            sizes[step.text if step.is_name else reference.path + step.text] += size
        else:
            sizes[reference.shown.path] += size
    largest = sizes.most_common(_LARGEST_PARTS)
    parts = ", ".join(f"`{path}` (about {size_text(min(size, total))})" for path, size in largest)
    return Finding(
        largest[0][0] if largest else locator.name,
        f"The payload is large: {size_text(total)} goes with every task."
        + (f" Its largest parts: {parts}." if parts else ""),
        "Broadcast large data, or read it from shared storage inside the function.",
    )


def _heavy_parts(recording: Recording, heavy_bytes: int) -> list[tuple[Any, Any, int]]:
    """`(holder, part, size)` for each part that is heavy even without its own heavy parts.

    Text and bytes have no path of their own, so each part comes with its holder.
    """
    heavy = []
    seen = {id(recording.root)}
    chain = [(recording.root, iter(recording.children(recording.root)))]
    sizes = [0]
    # After a failed dump the sizes matter little, so give up on a long walk.
    items_left = _ITEMS_AFTER_A_FAILURE if recording.failures else sys.maxsize
    while chain:
        holder, children = chain[-1]
        for child in children:
            if not (items_left := items_left - 1):
                return []
            size = _own_bytes(child)
            if size >= heavy_bytes:
                if id(child) not in seen:
                    seen.add(id(child))
                    heavy.append((holder, child, size))
                continue
            sizes[-1] += size
            if type(child) not in ATOMS and id(child) not in seen:
                seen.add(id(child))
                chain.append((child, iter(recording.children(child))))
                sizes.append(0)
                break
        else:
            chain.pop()
            size = sizes.pop()
            if size >= heavy_bytes:
                heavy.append((holder, holder, size))
            elif sizes:
                sizes[-1] += size
    return heavy


def _own_bytes(obj: Any) -> int:
    kind = type(obj)
    if kind is float:
        return 9
    if kind in (str, bytes, bytearray):
        return len(obj) + 3
    if kind is pickle.PickleBuffer:
        return int(obj.raw().nbytes)
    if kind is markers.Marker and obj.function is markers.array_bytes:
        return int(obj.arguments[1])
    return _BYTES_PER_ITEM
