"""The policy as plain data with the file's keys, whether it came from TOML or from JSON."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.policy.rules import SETTING_NAMES, Policy, QueuePolicy, Rule

VERSION = 1
MAX_RULES = 500
MAX_WAIT_SECONDS = 3600
MAX_NAME_LENGTH = 500
MAX_TEXT_LENGTH = 2000

Document = dict[str, Any]
KeyPath = tuple[str | int, ...]

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Fault:
    path: KeyPath
    """Such as `("rules", 0, "mode")`; empty when no one key is at fault."""
    message: str
    line: int | None = None

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))

    def __str__(self) -> str:
        place = [f"line {self.line}"] if self.line else []
        if len(self.path) > 1 and isinstance(self.path[1], int):
            place.append(f"rule {self.path[1] + 1}")
        return f"{', '.join(place).capitalize()}: {self.message}" if place else self.message


class InvalidPolicy(InvalidInput):
    """Every fault of a policy; the message gives the first."""

    def __init__(self, *faults: Fault, source: str = "") -> None:
        message = f"{source}: {faults[0]}" if source else str(faults[0])
        super().__init__(message, field=faults[0].field or None, code="invalid_policy")
        self.faults = faults


class _Wrong(Exception):
    """Completes a sentence that starts with the key's name."""


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        text = value[:60].encode(errors="replace").decode()
        return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text) + '"'
    if isinstance(value, int) and value.bit_length() > 64:
        return "a huge number"
    if isinstance(value, int | float):
        return str(value)
    kinds: dict[type, str] = {list: "a list", dict: "a table", type(None): "empty"}
    return kinds.get(type(value), "a date or time")


def _choice(*choices: str) -> Callable[[object], str]:
    def check(value: object) -> str:
        if isinstance(value, str) and value.strip().lower() in choices:
            return value.strip().lower()
        quoted = [f'"{choice}"' for choice in choices]
        raise _Wrong(f"must be {', '.join(quoted[:-1])} or {quoted[-1]}, not {_shown(value)}")

    return check


def _number(maximum: int) -> Callable[[object], float]:
    def check(value: object) -> float:
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= maximum:
            return value
        raise _Wrong(f"must be a number from 0 to {maximum}, not {_shown(value)}")

    return check


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise _Wrong(f"must be true or false, not {_shown(value)}")
    return value


def _text(value: object, limit: int = MAX_TEXT_LENGTH) -> str:
    if not isinstance(value, str):
        raise _Wrong(f"must be text in quotes, not {_shown(value)}")
    if len(value) > limit:
        raise _Wrong(f"is longer than the limit of {limit} characters")
    if _UNPRINTABLE.search(text := value.replace("\r\n", "\n")):
        raise _Wrong("must not contain control characters")
    return text


def _name(value: object) -> str:
    name = _text(value, MAX_NAME_LENGTH).strip()
    if re.search(r"[\s,]", name):
        raise _Wrong(f"must be one name, without spaces or commas, not {_shown(value)}")
    return name


def _queue_glob(value: object) -> str:
    if not (glob := _name(value)):
        raise _Wrong('must not be empty; "*" matches every queue')
    return glob


def _queue_name(value: object) -> str:
    if re.search(r"[*?\[]", name := _name(value)):
        raise _Wrong(f"must name one queue, not the pattern {_shown(value)}")
    return name


def _kernelspec_globs(value: object) -> list[str]:
    if not isinstance(value, list):
        raise _Wrong(f'must be a list such as ["spark_*"], not {_shown(value)}')
    if len(value) > MAX_RULES:
        raise _Wrong(f"has more than the limit of {MAX_RULES} names")
    globs = [_text(glob, MAX_NAME_LENGTH).strip() for glob in value]
    if "" in globs:
        raise _Wrong("must not contain an empty name")
    return globs


def _link(value: object) -> str:
    """Only schemes that are safe to show to every user as a link."""
    link = _text(value).strip()
    try:
        parts = urlsplit(link)
        target = {"http": parts.netloc, "https": parts.netloc, "mailto": parts.path}
        usable = bool(target.get(parts.scheme)) and not re.search(r"\s", link)
    except ValueError:
        usable = False
    if link and not usable:
        raise _Wrong(f"must be an https://, http:// or mailto: address, not {_shown(value)}")
    return link


def _version(value: object) -> int:
    if type(value) is int and value > VERSION:
        raise _Wrong(
            f"is {_shown(value)}, but this release reads version {VERSION}; "
            "upgrade jupyter-capacity"
        )
    if type(value) is not int or value != VERSION:
        raise _Wrong(f"must be {VERSION}, not {_shown(value)}")
    return value


def _rule_list(value: object) -> list[object]:
    if not isinstance(value, list):
        raise _Wrong(f"must be a list of rules, each under [[rules]], not {_shown(value)}")
    if len(value) > MAX_RULES:
        raise _Wrong(f"has {len(value)} entries; the limit is {MAX_RULES}")
    return value


_Checks = dict[str, Callable[[object], Any]]
_SETTINGS: _Checks = {
    "mode": _choice("enforce", "warn", "off"),
    "threshold_percent": _number(100),
    "wait_seconds": _number(MAX_WAIT_SECONDS),
    "when_unknown": _choice("allow", "refuse"),
    "when_borrowed": _choice("allow", "warn", "refuse"),
    "hidden": _boolean,
    "note": _text,
    "contact_url": _link,
}
_RULE_KEYS: _Checks = {"queue": _queue_glob, "partition": _name, **_SETTINGS}
_TOP_KEYS: _Checks = {
    "version": _version,
    **_SETTINGS,
    "default_queue": _queue_name,
    "require_pick": _kernelspec_globs,
    "rules": _rule_list,
}
_MAX_FAULTS = 50


def default_document() -> Document:
    site_wide = {"default_queue": "", "require_pick": [], "rules": []}
    return {"version": VERSION, **asdict(QueuePolicy()), **site_wide}


def _unknown_key(key: str, known: Iterable[str]) -> str:
    if key in _TOP_KEYS:
        return f"{key} applies to the whole site; put it above the first rule."
    if key in _RULE_KEYS:
        return f"{key} belongs in a rule; put it under [[rules]]."
    typed = key[:60].lower()
    nearest = get_close_matches(typed, known, 1) or [name for name in known if typed in name]
    hint = f"Did you mean {nearest[0]}?" if nearest else f"The keys are {', '.join(known)}."
    return f"Unknown key {_shown(key)}. {hint}"


def _check_table(table: object, checks: _Checks, at: KeyPath, faults: list[Fault]) -> Document:
    if not isinstance(table, dict):
        what = "A rule" if at else "The policy"
        faults.append(Fault(at, f"{what} must be a table of keys, not {_shown(table)}."))
        return {}
    checked = {}
    for key, value in table.items():
        if len(faults) >= _MAX_FAULTS:
            break
        if key not in checks:
            faults.append(Fault((*at, key), _unknown_key(key, checks)))
            continue
        try:
            checked[key] = checks[key](value)
        except _Wrong as wrong:
            faults.append(Fault((*at, key), f"{key} {wrong}."))
    return checked


def check_document(data: object) -> Document:
    """`data` with every top-level key filled in; a rule keeps only the keys that it sets."""
    faults: list[Fault] = []
    if isinstance(data, dict) and "version" in data:
        # A newer file's other keys would only look like mistakes.
        _check_table({"version": data["version"]}, _TOP_KEYS, (), faults)
        if faults:
            raise InvalidPolicy(*faults)
    document = default_document() | _check_table(data, _TOP_KEYS, (), faults)
    document["rules"] = [
        _check_table(rule, _RULE_KEYS, ("rules", index), faults)
        for index, rule in enumerate(document["rules"])
    ]
    if faults:
        raise InvalidPolicy(*faults)
    return document


def policy_of(document: Document) -> Policy:
    """The policy that a checked document describes."""

    def settings(table: Document) -> Document:
        return {name: table[name] for name in SETTING_NAMES if name in table}

    return Policy(
        defaults=QueuePolicy(**settings(document)),
        rules=tuple(
            Rule(rule.get("queue", "*"), rule.get("partition", "*"), settings(rule))
            for rule in document["rules"]
        ),
        default_queue=document["default_queue"],
        require_pick=tuple(document["require_pick"]),
    )
