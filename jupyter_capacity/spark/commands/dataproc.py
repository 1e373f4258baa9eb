"""`gcloud dataproc jobs submit`, which gives Spark its settings as --properties."""

import re
from itertools import takewhile

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.commands.command import Command, read_options
from jupyter_capacity.spark.commands.expansion import Word

_SUBMITS = re.compile(r"(?:^|[\s/!])gcloud\s.{0,500}?\bdataproc jobs submit\s")
_SPARK_JOBS = ("pyspark", "spark", "spark-r", "spark-sql")
# gcloud takes ^#^a=1,2#b=3 for a list that is split at #.
_LIST = re.compile(r"(?:\^([^^]+)\^)?(.*)", re.DOTALL)


def read_dataproc_job(words: list[Word]) -> Command | None:
    words = list(takewhile(lambda word: word.text != "--", words))
    texts = [word.text for word in words]
    if not _SUBMITS.search(" ".join(texts)):
        return None
    kind = next((text for text in texts if text in _SPARK_JOBS), None)
    if kind is None:
        raise InvalidInput("Of Dataproc's jobs, only those of Spark are read.", field="command")
    options: list[Word] = []
    unread = []
    for before, word, following in zip(texts, words[1:], [*words[2:], Word("")], strict=False):
        flag, equals, attached = word.text.partition("=")
        if flag == "--properties":
            options += _as_options(Word(attached, word.literal) if equals else following)
        elif flag in ("--properties-file", "--flags-file") or _may_be_options(word, before):
            unread.append(word.text)
    command = read_options(options)
    command.python = kind == "pyspark"
    for text in unread:
        message = f"{quoted(text)} was not read, so sizes set there are not counted."
        command.notes.append(Advice("options_not_read", message))
        command.has_unread_options = True
    return command


def _may_be_options(word: Word, before: str) -> bool:
    is_value = before in _SPARK_JOBS or (before.startswith("--") and "=" not in before)
    return not (word.literal or is_value) and word.text.startswith(("$", "`"))


def _as_options(properties: Word) -> list[Word]:
    match = _LIST.fullmatch(properties.text)
    assert match
    options = []
    for each in filter(None, map(str.strip, match[2].split(match[1] or ","))):
        is_literal = properties.literal or not re.search("[$`]", each)
        options += [Word("--conf"), Word(each, is_literal)]
    return options
