"""Changes the policy file's text as a careful person would: only where a value differs.

The text is cut into one section per rule, so that a rule's comments move, or go, with the rule.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from jupyter_capacity.policy.document import Document, default_document
from jupyter_capacity.policy.text import assignments_in, comments_in, mask, parse_text


@dataclass(frozen=True, slots=True)
class _Section:
    opening: str = "[[rules]]\n"
    """The comments directly above the header, and the header."""
    keys: str = ""
    rest: str = "\n"
    """Blank lines and free-standing comments, which stay in place whatever happens to the rule."""


def edit_text(text: str, document: Document) -> str:
    """The valid policy `text`, changed to say what the checked `document` says."""
    old = parse_text(text)
    if old == document:
        return text
    head, *sections = _sections(text if text.endswith("\n") or not text else text + "\n")
    written = {each.key for each in assignments_in(head.keys)}
    defaults = default_document()
    values = {
        key: value
        for key, value in document.items()
        if key in written or key == "version" or value != defaults[key]
    }
    rules = document["rules"]
    if "rules" in written and rules == old["rules"]:
        rules = []  # They are written inline, and stay so.
    else:
        values.pop("rules", None)
    result = _edit_keys(head.keys, old, values) + head.rest
    origins = _origins(old["rules"] if sections else [], rules)
    for index, rule in enumerate(rules):
        origin = origins.get(index)
        section = _Section() if origin is None else sections[origin]
        if origin != index and not result.endswith("\n\n"):
            result += "\n"
        before = {} if origin is None else old["rules"][origin]
        result += section.opening + _edit_keys(section.keys, before, rule)
        result += sections[index].rest if index < len(sections) else ""
    result += "".join(section.rest for section in sections[len(rules) :] if section.rest.strip())
    return result.rstrip("\n") + "\n"


def _sections(text: str) -> list[_Section]:
    """The top-level keys, then each rule."""
    masked, spans = mask(text), [slice(*line.span()) for line in re.finditer(r".*\n", text)]
    lines, code = [text[span] for span in spans], [masked[span] for span in spans]

    def is_comment(number: int) -> bool:
        return bool(lines[number].strip()) and not code[number].strip()

    openings = [(0, 0)]
    for header in (number for number, line in enumerate(code) if line.lstrip().startswith("[[")):
        start = header
        while start and is_comment(start - 1):
            start -= 1
        # A comment that opens the file is about the file.
        openings.append((start or header, header + 1))
    sections = []
    for (start, body), (end, _) in pairwise([*openings, (len(lines), 0)]):
        last = max((n + 1 for n in range(body, end) if code[n].strip()), default=body)
        while last < end and is_comment(last):
            last += 1
        parts = (lines[start:body], lines[body:last], lines[last:end])
        sections.append(_Section(*("".join(part) for part in parts)))
    return sections


def _edit_keys(text: str, old: Document, new: Document) -> str:
    """Comments inside a changed value, or beside a removed key, move below the other keys."""
    kept, displaced, added, position = "", [], dict(new), 0
    for key, lines, value in assignments_in(text):
        if key not in new:
            kept, position = kept + text[position : lines.start], lines.stop
            displaced += comments_in(text[lines])
        elif added.pop(key) != old[key]:
            kept, position = kept + text[position : value.start] + _as_toml(new[key]), value.stop
            displaced += comments_in(text[value])
    appended = [*displaced, *(f"{key} = {_as_toml(value)}" for key, value in added.items())]
    return kept + text[position:] + "".join(f"{line}\n" for line in appended)


def _as_toml(value: object) -> str:
    """TOML writes a checked text, number, switch or list of names just as JSON does."""
    return json.dumps(value, ensure_ascii=False)


def _origins(old: list[Document], new: list[Document]) -> dict[int, int]:
    """For each new rule, the old rule that it is a version of, by ever looser likeness."""
    likenesses: list[Callable[[int, Document], object]] = [
        lambda _, rule: rule,
        lambda _, rule: (rule.get("queue"), rule.get("partition")),
        lambda index, rule: (index, rule | {"queue": None, "partition": None}),
    ]
    origins: dict[int, int] = {}
    for likeness in likenesses:
        taken = set(origins.values())
        free = {i: likeness(i, rule) for i, rule in enumerate(old) if i not in taken}
        for index, rule in enumerate(new):
            if index in origins:
                continue
            wanted = likeness(index, rule)
            origin = next((i for i, offered in free.items() if offered == wanted), None)
            if origin is not None:
                origins[index] = origin
                del free[origin]
    return origins
