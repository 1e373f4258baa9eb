"""What a command is pasted in, a Markdown fence or a line of a log, and what is never read."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from jupyter_capacity.spark.commands.command import LAUNCHER

_FENCED = re.compile(
    r"^[ \t>]*(?:```|~~~)[^`\n]*\n((?s:.*?))(?:^[ \t>]*(?:```|~~~)|\Z)", re.MULTILINE
)
_INLINE = re.compile(r"`{1,3}([^`]+)`{1,3}")
# A terminal's second prompt or a quotation. A shell would take it for a redirection.
_QUOTE_MARK = re.compile(r"^[ \t]{0,80}>[ \t>]{0,80}", re.MULTILINE)
_QUOTED_WORD = re.compile(rf"{_QUOTE_MARK.pattern}(\S{{1,300}})", re.MULTILINE)
_OPTION_OR_SETTING = re.compile(r"""[-`]|['"]?spark\.[\w./-]+=""")
_LOG_PREFIX = re.compile(r"\\[ \t]*\r?\n\[?\d[\d/:.,T+Z -]{7,40}\]?( *(INFO|DEBUG)\b[ :-]{0,3} )?")
_STRING = r"""u?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_LIST = re.compile(rf"\[\s*{_STRING}(?:\s*,\s*{_STRING})+\s*(?:,\s*)?\]")
_MOST_TRIED = 20

# Part of one could pass for a command.
_XML = re.compile(r"\A\s*<[?!a-zA-Z][^\n]{0,500}>|</?spark-opts\b|uri:oozie:")
_OTHER_FORMATS = {
    r"\bSparkApplication\b|sparkoperator\.k8s\.io": "A SparkApplication for Kubernetes",
    r"\b[A-Z]\w{0,40}Operator\(": "An Airflow operator",
    r"\b(subprocess\.\w+|os\.system)\(": "Code that puts a command together",
    r'"(pyspark|spark)Job"': "A request to Dataproc's REST API",
    r"\bdataproc\s+batches\b": "A Dataproc Serverless batch",
    r"\bdataproc\s+clusters\b": "A command that makes a Dataproc cluster",
    r"\bemr-(serverless|containers)\b": "A job for EMR Serverless or EMR on EKS",
    r"\b(new_cluster|spark_python_task|existing_cluster_id)\b": "A Databricks job",
    r"\bSparkSession\b|\bSparkConf\b": "Code that builds a Spark session",
    r"(?m)^[ \t]*spark\.[\w.]+[ \t=:]+\S": "A properties file",
}


def pieces_of(text: str) -> list[str]:
    """To be tried in turn. Markdown's blocks of shell code make one script."""
    text = _LOG_PREFIX.sub("\\\\\n", text)
    if any(map(_is_no_file, _QUOTED_WORD.findall(text))):
        text = _QUOTE_MARK.sub("", text)
    if blocks := _FENCED.findall(text):
        documents = [each for each in blocks if each.lstrip().startswith(("{", "[", "<", "%%"))]
        return ["\n".join(each for each in blocks if each not in documents), *documents]
    return (
        [inline[1]]
        if (inline := _INLINE.fullmatch(text.strip()))
        else [text, *_INLINE.findall(text)[:_MOST_TRIED]]
    )


def _is_no_file(word: str) -> bool:
    """Nobody redirects output to such a word, so the > before it is a prompt or a quotation."""
    return bool(_OPTION_OR_SETTING.match(word) or LAUNCHER.fullmatch(word.strip("'\"\\")))


def logged_lists(text: str) -> Iterator[list[str]]:
    """Lists of words, as Python prints the arguments of a process."""
    for found in islice(_LIST.finditer(text), _MOST_TRIED):
        with suppress(ValueError, SyntaxError):
            yield ast.literal_eval(found[0])


def is_xml(text: str) -> bool:
    return bool(_XML.search(text))


def other_format(text: str) -> str | None:
    """Its name, to begin a sentence with."""
    return next((name for mark, name in _OTHER_FORMATS.items() if re.search(mark, text)), None)
