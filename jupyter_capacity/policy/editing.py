"""Changes the policy file's text as a careful person would: only where a value differs.

tomlkit files a comment above `[[rules]]` under the rule before it. So the text is cut into one
section per rule here, and tomlkit edits each; a rule's comments then move, or go, with the rule.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import tomlkit
from tomlkit.items import AoT, Item

from jupyter_capacity.policy.document import (
    Document,
    Fault,
    InvalidPolicy,
    Origins,
    default_document,
)
from jupyter_capacity.policy.text import parse_text


@dataclass(frozen=True, slots=True)
class _Section:
    opening: str = "[[rules]]\n"
    """The comments directly above the header, and the header."""
    keys: str = ""
    rest: str = "\n"
    """Blank lines and free-standing comments, which stay in place whatever happens to the rule."""


def edit_text(text: str, document: Document, origins: Origins | None = None) -> str:
    """The valid policy `text`, changed to say what the checked `document` says."""
    old = parse_text(text)
    if origins is None:
        origins = _default_origins(old["rules"], document["rules"])
    _check_origins(origins, len(old["rules"]), len(document["rules"]))
    if old == document:
        return text
    head, *sections = _sections(text if text.endswith("\n") or not text else text + "\n")
    written = tomlkit.parse(head.keys)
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
    for index, rule in enumerate(rules):
        origin = origins[index] if sections else None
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
    lines = [line + "\n" for line in text.split("\n")[:-1]]
    rules = tomlkit.parse(text).get("rules")
    lengths = [rule.as_string().count("\n") for rule in rules] if isinstance(rules, AoT) else []
    sections, opening, start = [], "", 0
    for length in [len(lines) - sum(lengths) - len(lengths), *lengths]:
        end = start + length
        body, header = lines[start:end], lines[end : end + 1]
        keys_end = rest_end = length
        after_keys = length - _lines_after_keys("".join(body))
        blanks = [n for n in range(after_keys, length) if not body[n].strip()]
        if blanks:
            keys_end, rest_end = blanks[0], blanks[-1] + 1 if header else length
        elif header and (start or after_keys):  # A comment that opens the file is about the file.
            keys_end = rest_end = after_keys
        sections.append(
            _Section(opening, "".join(body[:keys_end]), "".join(body[keys_end:rest_end]))
        )
        opening, start = "".join(body[rest_end:] + header), end + 1
    return sections


def _lines_after_keys(table: str) -> int:
    """How many blank lines and comments end it."""
    keyless = takewhile(lambda entry: entry[0] is None, reversed(tomlkit.parse(table).body))
    return sum(item.as_string().count("\n") for _, item in keyless)


def _comments_in(value: str) -> list[str]:
    """Those between a list's entries. Each # is numbered, to see which end up inside strings."""
    parsed = tomlkit.value(re.sub("#", lambda sign: f"#{sign.start()}#", value)).unwrap()
    in_strings = set(re.findall(r"#(\d+)#", repr(parsed)))
    outside = re.sub("#", lambda sign: " " if str(sign.start()) in in_strings else "#", value)
    return re.findall("#.*", outside)


def _edit_keys(text: str, old: Document, new: Document) -> str:
    table = tomlkit.parse(text)
    displaced: list[str] = []
    for key in [key for key in table if key not in new or new[key] != old[key]]:
        item = table.item(key)
        assert isinstance(item, Item)  # A valid policy has no scattered tables.
        displaced += _comments_in(item.as_string())
        if key in new:
            table[key] = new[key]
        else:
            displaced += filter(None, [item.trivia.comment])
            del table[key]
    added = {key: value for key, value in new.items() if key not in table}
    return table.as_string() + "".join(f"{line}\n" for line in displaced) + tomlkit.dumps(added)


def _default_origins(old: list[Document], new: list[Document]) -> Origins:
    """An unchanged rule is itself. If none was added or removed, so is one that kept its index."""
    free = dict(enumerate(old))

    def take(indexes: Iterable[int]) -> int | None:
        index = next((each for each in indexes if each in free), None)
        if index is not None:
            del free[index]
        return index

    origins = [take(i for i, each in enumerate(old) if each == rule) for rule in new]
    if len(old) == len(new):
        return [take([i]) if origin is None else origin for i, origin in enumerate(origins)]
    return origins


def _check_origins(origins: Origins, old_count: int, new_count: int) -> None:
    kept = [origin for origin in origins if origin is not None]
    if len(origins) != new_count or len(set(kept) & set(range(old_count))) != len(kept):
        message = (
            "rule_origins must have one entry for each rule: null, or an index into the "
            f"{old_count} rules in force that no other entry has."
        )
        raise InvalidPolicy(Fault(("rule_origins",), message))
