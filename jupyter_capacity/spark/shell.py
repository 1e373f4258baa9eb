"""Splits pasted shell text into commands and words. Nothing is expanded, and nothing is run."""

import re
from typing import NamedTuple

from jupyter_capacity.model.errors import InvalidInput


class Word(NamedTuple):
    text: str
    literal: bool = True
    """False when a shell would put something in place of part of it."""


# What editors, wikis and mail make of a command.
_PLAIN = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u00a0": " "}
    | {"\ufeff": None, "\u200b": None}
)
_TYPOGRAPHIC_DASHES = re.compile(r"(?<!\S)-?[\u2013\u2014]-?(?=[a-z])")

_TOKEN = re.compile(
    r"""
      (?P<continuation>\\[ \t]*\n)
    | (?P<space>[^\S\n]+)
    | (?P<redirection>(?:\d?[<>]{1,3}&?|&>>?)[ \t]*[^\s;&|]*)
    | (?P<end>[\n;&|])
    | '(?P<single>[^']*)'
    | "(?P<double>(?:[^"\\]|\\.)*)"
    | \\(?P<escaped>.)
    | (?P<expansion>\$\((?:[^()]|\([^()]*\))*\) | \$\{[^{}]*\} | `[^`]*` | \$[\w@*(])
    | (?P<unclosed>['"`])
    | (?P<plain>[^\s'"`\\$;&|<>]+ | \$)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_IN_QUOTES = re.compile(r'\\(?:\n|([\\"$`]))')
_EXPANSION_IN_QUOTES = re.compile(r"(?<!\\)(?:`|\$[\w@*({])")


def split_commands(text: str) -> list[list[Word]]:
    text = re.sub(r"\r\n?", "\n", text.translate(_PLAIN))
    # A line break ends the last word. Two, because a final backslash would swallow the first.
    text = _TYPOGRAPHIC_DASHES.sub("--", text) + "\n\n"
    commands: list[list[Word]] = [[]]
    parts: list[Word] = []
    position = 0
    while token := _TOKEN.match(text, position):
        kind = str(token.lastgroup)
        value, position = token[kind], token.end()
        if kind == "unclosed":
            line = text.count("\n", 0, position) + 1
            raise InvalidInput(f"The {value} on line {line} of the command is never closed.")
        if not parts and kind == "plain" and value.startswith("#"):
            position = text.index("\n", position)
        elif kind in ("space", "redirection", "end"):
            if parts:
                commands[-1].append(_joined(parts))
                parts = []
            if kind == "end" and commands[-1]:
                commands.append([])
        # A continuation whose line break was lost in pasting looks like an escaped space.
        elif kind != "continuation" and (parts or kind != "escaped" or value.strip()):
            parts.append(_part(kind, value))
    return [command for command in commands if command]


def _part(kind: str, value: str) -> Word:
    if kind == "double":
        return Word(_ESCAPE_IN_QUOTES.sub(r"\1", value), not _EXPANSION_IN_QUOTES.search(value))
    return Word(value, kind != "expansion")


def _joined(parts: list[Word]) -> Word:
    return Word("".join(part.text for part in parts), all(part.literal for part in parts))
