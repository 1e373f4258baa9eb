"""Splits shell text into commands and words. Nothing is expanded here."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jupyter_capacity.model.errors import InvalidInput


class Part(NamedTuple):
    text: str
    kind: Literal["plain", "quoted", "expansion", "quoted_expansion"]


RawWord = list[Part]


class RawCommand(NamedTuple):
    words: list[RawWord]
    """An array is its `NAME=(` followed by its items."""
    is_conditional: bool
    """It follows && or ||, so it may not run."""


# What editors, wikis and mail make of a command.
_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00a0": " "}
    | {"\ufeff": None, "\u200b": None}
)
_TYPOGRAPHIC_DASHES = re.compile(r"(?<!\S)-?[\u2013\u2014]-?(?=[a-z])")

_EXPANSION = (
    r"\$\((?:[^()]|\([^()]*\))*\) | \$\{(?:[^{}]|\{[^{}]*\})*\} | `[^`]*` | \$\w+ | \$[@*(]"
)
_TOKEN = re.compile(
    rf"""
      (?P<continuation>\\[ \t]*\n)
    | (?P<space>[^\S\n]+)
    | (?P<redirection>(?:\d?[<>]{{1,3}}&?|&>>?)[ \t]*[^\s;&|]*)
    | (?P<end>&&|\|\||[\n;&|])
    | '(?P<single>[^']*)'
    | "(?P<double>(?:[^"\\]|\\.)*)"
    | \\(?P<escaped>.)
    | (?P<expansion>{_EXPANSION})
    | (?P<unclosed>['"`])
    | (?P<array>[A-Za-z_]\w*\+?=\()
    | (?P<plain>[^\s'"`\\$;&|<>)]+ | [$)])
    """,
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(
    rf"""\\\n | \\(?P<escaped>[\\"$`]) | (?P<expansion>{_EXPANSION} | ` | \$\{{) | (?P<text>.)""",
    re.VERBOSE | re.DOTALL,
)


def tidied(text: str) -> str:
    """As it was before an editor, a wiki or a mail program had it."""
    return _TYPOGRAPHIC_DASHES.sub("--", re.sub(r"\r\n?", "\n", text.translate(_PLAIN)))


def split_commands(text: str) -> list[RawCommand]:
    # A line break ends the last word. Two, because a final backslash would swallow the first.
    text = tidied(text) + "\n\n"
    commands = [RawCommand([], False)]
    word: RawWord = []
    position, in_array = 0, False
    while token := _TOKEN.match(text, position):
        kind = str(token.lastgroup)
        value, position = token[kind], token.end()
        if kind == "unclosed":
            line = text.count("\n", 0, position) + 1
            raise InvalidInput(f"The {value} on line {line} of the command is never closed.")
        if in_array and token[0] in ("\n", ")"):
            kind, in_array = ("space", True) if value == "\n" else ("end", False)
        if not word and kind == "plain" and value.startswith("#"):
            position = text.index("\n", position)
        elif not word and kind == "array":
            commands[-1].words.append([Part(value, "plain")])
            in_array = True
        elif kind in ("space", "redirection", "end"):
            if word:
                commands[-1].words.append(word)
                word = []
            if kind == "end" and (commands[-1].words or value in ("&&", "||")):
                commands.append(RawCommand([], value in ("&&", "||")))
        # A continuation whose line break was lost in pasting looks like an escaped space.
        elif kind != "continuation" and (word or kind != "escaped" or value.strip()):
            word += _parts(kind, value)
    return [command for command in commands if command.words]


def _parts(kind: str, value: str) -> Iterator[Part]:
    if kind == "double":
        yield from _quoted_parts(value)
    elif kind in ("single", "escaped"):
        yield Part(value, "quoted")
    else:
        yield Part(value, "expansion" if kind == "expansion" else "plain")


def _quoted_parts(text: str) -> Iterator[Part]:
    plain: list[str] = []
    for token in _IN_QUOTES.finditer(text):
        if token["expansion"]:
            if plain:
                yield Part("".join(plain), "quoted")
                plain = []
            yield Part(token["expansion"], "quoted_expansion")
        else:
            plain.append(token["escaped"] or token["text"] or "")
    if plain or not text:
        yield Part("".join(plain), "quoted")
