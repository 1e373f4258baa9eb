"""What a command is pasted in, a Markdown fence or a line of a log, and what is never read."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

_FENCED = re.compile(
    r"^[ \t>]*(?:```|~~~)[^`\n]*\n((?s:.*?))(?:^[ \t>]*(?:```|~~~)|\Z)", re.MULTILINE
)
_INLINE = re.compile(r"\s*`{1,3}([^`]+)`{1,3}\s*")
_STRING = r"""u?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_LIST = re.compile(rf"\[\s*{_STRING}(?:\s*,\s*{_STRING})+\s*(?:,\s*)?\]")
_MOST_LISTS = 20

# Part of one could pass for a command.
_XML = re.compile(r"\A\s*<[?!a-zA-Z][^\n]{0,500}>|</?spark-opts\b|uri:oozie:")
_OTHER_FORMATS = {
    r"\bSparkApplication\b|sparkoperator\.k8s\.io": "A SparkApplication for Kubernetes",
    r"\b(Spark|Livy|Dataproc|Emr)\w{0,40}Operator\b": "An Airflow operator",
    r"\bdataproc\s+batches\b": "A Dataproc Serverless batch",
    r"\bdataproc\s+clusters\b": "A command that makes a Dataproc cluster",
    r"\bemr-(serverless|containers)\b": "A job for EMR Serverless or EMR on EKS",
    r"\b(new_cluster|spark_python_task|existing_cluster_id)\b": "A Databricks job",
    r"\bSparkSession\b|\bSparkConf\b": "Code that builds a Spark session",
    r"(?m)^[ \t]*spark\.[\w.]+[ \t=:]+\S": "A properties file",
}


def pieces_of(text: str) -> list[str]:
    """Markdown's code, or else the whole text."""
    inline = _INLINE.fullmatch(text)
    return _FENCED.findall(text) or [inline[1] if inline else text]


def logged_lists(text: str) -> Iterator[list[str]]:
    """Lists of words, as Python prints the arguments of a process."""
    for _, found in zip(range(_MOST_LISTS), _LIST.finditer(text), strict=False):
        with suppress(ValueError, SyntaxError):
            yield ast.literal_eval(found[0])


def is_xml(text: str) -> bool:
    return bool(_XML.search(text))


def other_format(text: str) -> str | None:
    """Its name, to begin a sentence with."""
    return next((name for mark, name in _OTHER_FORMATS.items() if re.search(mark, text)), None)
