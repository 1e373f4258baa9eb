"""Follows a script's literal assignments and `eval`. The rest stays unknown."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.commands.shell import Part, RawWord, split_commands

MAX_EXPANDED_CHARACTERS = 2_000_000
MAX_NESTING = 20

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(\[[@*]\])?(?:(:?)[-=](.*))?\}", re.DOTALL)
_FUNCTION = re.compile(r"[\w:.-]*\(\)\{?|function")
_NAME_WRITTEN = re.compile(r"\b([A-Za-z_]\w*)\+?=")
_DECLARATIONS = ("export", "declare", "typeset", "readonly", "local")
_OVERWRITERS = ("read", "unset", "for", "select", "getopts", "let", "mapfile", "printf", "((")
_OPENERS = ("if", "while", "until", "for", "select", "case", "{", "(")
_CLOSERS = ("fi", "done", "esac", "}", ")")
_KEYWORDS = ("if", "elif", "then", "else", "while", "until", "do", "{", "(", "!")


class Word(NamedTuple):
    text: str
    literal: bool = True
    """False when a shell would put something in place of part of it."""


_Value = list[list[Word]]
"""Its items, one unless it is an array. Each is in pieces, so that the known ones can be split."""


@dataclass(slots=True)
class _Block:
    is_function: bool
    assigned: set[str] = field(default_factory=set)


class Script:
    def __init__(
        self,
        environment: Mapping[str, str],
        is_unset: Callable[[str], bool] = lambda _: False,
        read_file: Callable[[str], str | None] = lambda _: None,
    ) -> None:
        """A variable that `environment` lacks is unknown, unless `is_unset` says otherwise.

        `read_file` gives the text of a file that is sourced, or None.
        """
        self.has_unread_source = False
        self._read_file = read_file
        self._values: dict[str, _Value | None] = {
            name: [[Word(text)]] for name, text in environment.items()
        }
        self._is_unset = is_unset
        self._exported: set[str] = set()
        self._blocks: list[_Block] = []
        self._opens_function = False
        self._writes: Counter[str] = Counter()
        self._set_by_functions: set[str] = set()
        self._characters_left = MAX_EXPANDED_CHARACTERS

    def commands(self, text: str, depth: int = 0) -> Iterator[list[Word]]:
        """The words of each command that is not an assignment. Raises `InvalidInput`."""
        if depth > MAX_NESTING:
            raise _too_deep()
        self._writes.update(_NAME_WRITTEN.findall(text))
        for raw, is_conditional in split_commands(text):
            raw = self._after_keywords(raw)
            if not raw or self._assigns(raw, is_conditional):
                continue
            words = [word for each in raw for word in self._fields(each)]
            program = words[0].text if words else ""
            if program == "eval":
                yield from self.commands(" ".join(word.text for word in words[1:]), depth + 1)
            elif program in ("source", "."):
                yield from self._source(words[1:2], is_conditional, depth)
            elif program in _OVERWRITERS:
                self._values |= dict.fromkeys(word.text.partition("=")[0] for word in words)
            elif words:
                yield words

    def variable(self, name: str, *, if_exported: bool = False) -> Word | None:
        """Its value at this point; None if the script has not set it."""
        if name not in (self._exported if if_exported else self._values):
            return None
        return _joined(self._first_item(name) or [Word(f"${name}", False)])

    def variables(self) -> Iterator[tuple[str, Word]]:
        return ((name, word) for name in self._values if (word := self.variable(name)))

    def _source(self, named: list[Word], is_conditional: bool, depth: int) -> Iterator[list[Word]]:
        text = self._read_file(named[0].text) if named and named[0].literal else None
        if text is None:
            self._values, self._is_unset = dict.fromkeys(self._values), lambda _: False
            self.has_unread_source = True
        else:
            self._spend([Word(text)])
            may_not_run = is_conditional or re.search(r"\breturn\b", text)
            yield from self.commands(f"{{\n{text}\n}}" if may_not_run else text, depth + 1)

    def _after_keywords(self, raw: list[RawWord]) -> list[RawWord]:
        """Keeps track of blocks, whose assignments may or may not have run afterwards."""
        for position, word in enumerate(raw):
            text = _plain_text(word)
            following = _plain_text(raw[position + 1]) if position + 1 < len(raw) else ""
            if _FUNCTION.fullmatch(text) or following.startswith("()"):
                self._opens_function = True
            is_case_pattern = text.endswith(")") and "(" not in text and text != ")"
            if self._blocks and (text in (*_CLOSERS, "else", "elif") or is_case_pattern):
                self._values |= dict.fromkeys(self._blocks[-1].assigned)
                self._blocks[-1].assigned.clear()
            if text in _CLOSERS:
                del self._blocks[-1:]
            elif text in _OPENERS or text.endswith("(){"):
                self._open_block()
            if text == "case":
                rest = [index for index, each in enumerate(raw) if _plain_text(each).endswith(")")]
                return raw[rest[0] + 1 :] if rest else []
            is_header = self._opens_function or text.endswith("(){") or is_case_pattern
            if not (is_header or text in _KEYWORDS or text in _CLOSERS):
                return raw[position:]
        return []

    def _open_block(self) -> None:
        if len(self._blocks) >= MAX_NESTING:
            raise _too_deep()
        self._blocks.append(_Block(self._opens_function))
        self._opens_function = False

    def _assigns(self, raw: list[RawWord], is_conditional: bool) -> bool:
        """Carries out a command that only sets variables, and says whether it was one."""
        program = _plain_text(raw[0])
        declares = program in _DECLARATIONS
        found: list[tuple[str, str, _Value]] = []
        for position, word in enumerate(raw):
            match = ASSIGNMENT.fullmatch(word[0].text) if word[0].kind == "plain" else None
            if match and match[3] == "(" and len(word) == 1:
                items = [[item] for each in raw[position + 1 :] for item in self._fields(each)]
                found.append((match[1], "array" + match[2], items))
                break
            if match:
                pieces = self._pieces([Part(match[3], "plain"), *word[1:]])
                found.append((match[1], match[2], [pieces]))
            elif not declares:
                return False
            if program == "export":
                self._exported.add(match[1] if match else _plain_text(word))
        for name, manner, value in found:
            self._set(name, None if is_conditional else self._after(name, manner, value))
        return True

    def _after(self, name: str, manner: str, value: _Value) -> _Value:
        if manner.endswith("+"):
            before = self._lookup(name)
            before = [[Word(f"${name}", False)]] if before is None else before
            self._spend([piece for item in before for piece in item])
            return [*before, *value] if manner == "array+" else [[*_first(before), *value[0]]]
        return value

    def _set(self, name: str, value: _Value | None) -> None:
        self._values[name] = value
        if self._blocks:
            self._blocks[-1].assigned.add(name)
        if any(block.is_function for block in self._blocks):
            self._set_by_functions.add(name)

    def _lookup(self, name: str) -> _Value | None:
        """A function may run at any time, so what it shares with the script must never change."""
        in_function = any(block.is_function for block in self._blocks)
        is_own = any(name in block.assigned for block in self._blocks)
        may_change = name in self._set_by_functions or (in_function and self._writes[name] > 1)
        if may_change and not (in_function and is_own):
            return None
        return self._values.get(name, [[]] if self._is_unset(name) else None)

    def _first_item(self, name: str) -> list[Word] | None:
        value = self._lookup(name)
        return None if value is None else [*_first(value), Word("")]

    def _expanded(self, text: str, depth: int = 0) -> _Value:
        unknown = [[Word(text, False)]]
        match = _VARIABLE.fullmatch(text)
        if not match or depth > MAX_NESTING:
            return unknown
        name, all_items, colon, default = match[1] or match[2], *match.groups()[2:]
        value = self._lookup(name)
        if value is None:
            return unknown
        is_empty = not any(piece.text for item in value for piece in item)
        if default is not None and is_empty and (colon or name not in self._values):
            is_plain = not re.search(r"""[$`'"\\]""", default)
            return [[Word(default)]] if is_plain else self._expanded(default, depth + 1)
        value = value if all_items else value[:1]
        self._spend([piece for item in value for piece in item])
        return value

    def _spend(self, pieces: list[Word]) -> None:
        self._characters_left -= sum(len(piece.text) + 1 for piece in pieces)
        if self._characters_left < 0:
            message = (
                f"The command's variables expand to over {MAX_EXPANDED_CHARACTERS:,} characters."
            )
            raise InvalidInput(message, field="command", code="too_large")

    def _pieces(self, word: RawWord) -> list[Word]:
        """As in an assignment, where nothing is split."""
        pieces = []
        for text, kind in word:
            items = self._expanded(text) if "expansion" in kind else [[Word(text)]]
            for index, item in enumerate(items):
                pieces += [Word(" "), *item] if index else item
        return pieces

    def _fields(self, word: RawWord) -> list[Word]:
        """As in a command, where arrays and unquoted variables make several words."""
        if word[0].kind == "plain" and ASSIGNMENT.fullmatch(word[0].text):
            return [_joined(self._pieces(word))]
        fields: list[list[Word]] = [[]]
        for text, kind in word:
            items = self._expanded(text) if "expansion" in kind else [[Word(text)]]
            for index, item in enumerate(items):
                if index:
                    fields.append([])
                if kind != "expansion":
                    fields[-1] += [*item, Word("")]
                    continue
                for piece in item:
                    splits = re.split(r"\s+", piece.text) if piece.literal else [piece.text]
                    for at, split in enumerate(splits):
                        if at:
                            fields.append([])
                        if split:
                            fields[-1].append(Word(split, piece.literal))
        return [_joined(each) for each in fields if each]


def _plain_text(word: RawWord) -> str:
    """A quoted word is no keyword, though it may be a pattern of `case`."""
    return "".join(part.text if part.kind == "plain" else "?" for part in word)


def _first(value: _Value) -> list[Word]:
    return value[0] if value else []


def _joined(pieces: list[Word]) -> Word:
    return Word("".join(piece.text for piece in pieces), all(piece.literal for piece in pieces))


def _too_deep() -> InvalidInput:
    message = f"The command is nested more than {MAX_NESTING} deep."
    return InvalidInput(message, field="command", code="too_large")
