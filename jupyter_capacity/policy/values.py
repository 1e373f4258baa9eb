"""The kinds of value that a policy holds, as annotations that model/validation.py checks."""

import re
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from msgspec import Meta

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import must_be, reading
from jupyter_capacity.model.wording import listing

MAX_WAIT_SECONDS = 3600
MAX_IDLE_MINUTES = 10_080
MAX_NAME_LENGTH = 500
MAX_TEXT_LENGTH = 2000
MAX_GLOBS = 500

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def shown(value: object) -> str:
    """Someone's value for an error message, short and in TOML's words."""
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


def _choice(literal: object) -> Meta:
    return reading(
        prepare=lambda value: value.strip().lower() if isinstance(value, str) else value,
        expected=listing([shown(choice) for choice in get_args(literal)], "or"),
    )


def _whole_if_possible(_: str, number: float) -> float:
    """So that a save writes 95, not 95.0."""
    return int(number) if number.is_integer() else number


def _text(key: str, value: str) -> str:
    if _UNPRINTABLE.search(text := value.replace("\r\n", "\n")):
        raise InvalidInput(f"{key} must not contain control characters.")
    return text


def _name(key: str, value: str) -> str:
    if re.search(r"[\s,]", name := _text(key, value).strip()):
        raise must_be(key, "one name, without spaces or commas", shown(value))
    return name


def _queue_glob(key: str, value: str) -> str:
    if not (glob := _name(key, value)):
        raise InvalidInput(f'{key} must not be empty; "*" matches every queue.')
    return glob


def _queue_name(key: str, value: str) -> str:
    if re.search(r"[*?\[]", name := _name(key, value)):
        raise InvalidInput(f"{key} must name one queue, not the pattern {shown(value)}.")
    return name


def _kernelspec_globs(key: str, value: list[str]) -> list[str]:
    if "" in (globs := [_text(key, glob).strip() for glob in value]):
        raise InvalidInput(f"{key} must not contain an empty name.")
    return globs


def _link(key: str, value: str) -> str:
    """Only schemes that are safe to show to every user as a link."""
    link = _text(key, value).strip()
    try:
        parts = urlsplit(link)
        target = {"http": parts.netloc, "https": parts.netloc, "mailto": parts.path}
        usable = bool(target.get(parts.scheme)) and not re.search(r"\s", link)
    except ValueError:
        usable = False
    if link and not usable:
        raise must_be(key, "an https://, http:// or mailto: address", shown(value))
    return link


_Mode = Literal["enforce", "warn", "off"]
_WhenUnknown = Literal["allow", "refuse"]
_WhenBorrowed = Literal["allow", "warn", "refuse"]
_AtSession = Literal["warn", "enforce", "off"]
_WhenIdle = Literal["if_needed", "always", "off"]
Mode = Annotated[_Mode, _choice(_Mode)]
WhenUnknown = Annotated[_WhenUnknown, _choice(_WhenUnknown)]
WhenBorrowed = Annotated[_WhenBorrowed, _choice(_WhenBorrowed)]
AtSession = Annotated[_AtSession, _choice(_AtSession)]
WhenIdle = Annotated[_WhenIdle, _choice(_WhenIdle)]

_Number = Annotated[float, Meta(ge=0), reading(clean=_whole_if_possible)]
Percent = Annotated[_Number, Meta(le=100)]
# Worded here because TOML would not take the usual "3,600".
Seconds = Annotated[
    _Number, Meta(le=MAX_WAIT_SECONDS), reading(expected=f"a number from 0 to {MAX_WAIT_SECONDS}")
]
Minutes = Annotated[
    _Number, Meta(le=MAX_IDLE_MINUTES), reading(expected=f"a number from 0 to {MAX_IDLE_MINUTES}")
]

_String = Annotated[str, reading(expected="text in quotes")]
Text = Annotated[_String, Meta(max_length=MAX_TEXT_LENGTH), reading(clean=_text)]
Link = Annotated[Text, reading(clean=_link)]
Name = Annotated[_String, Meta(max_length=MAX_NAME_LENGTH), reading(clean=_name)]
QueueGlob = Annotated[Name, reading(clean=_queue_glob)]
QueueName = Annotated[Name, reading(clean=_queue_name)]
KernelspecGlobs = Annotated[
    list[Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]],
    Meta(max_length=MAX_GLOBS),
    reading(clean=_kernelspec_globs, expected='a list such as ["spark_*"]'),
]
