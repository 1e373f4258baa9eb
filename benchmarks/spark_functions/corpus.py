"""The code in PySpark's docstrings and examples, as lists of statements that a notebook can run."""

import ast
import doctest
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

Function = ast.FunctionDef | ast.Lambda | ast.ClassDef

_NOT_FOR_UDFS = {"pandas/", "testing/", "pipelines/", "sql/connect/", "ml/torch/", "ml/deepspeed/"}
# These listen on sockets, never end, or need a session of their own.
_NEEDS_MORE = re.compile(r"[sS]tream|\.remote\(|enableHiveSupport|jdbc|newAPIHadoop|sleep\(")
_ENDS_THE_SESSION = re.compile(r"(spark|sc)\.stop\(\)|sys\.exit\(|(sc|spark) = (Spark|SQL)")
_ARGUMENTS = {
    "wordcount.py": ["data/mllib/sample_fpgrowth.txt"],
    "sort.py": ["data/graphx/followers.txt"],
    "pagerank.py": ["data/mllib/pagerank_data.txt", "1"],
    "kmeans.py": ["data/mllib/kmeans_data.txt", "2", "9"],
    "als.py": ["10", "20", "2", "1", "2"],
}


@dataclass(frozen=True)
class Document:
    name: str
    module: str | None
    """The module whose globals a docstring's examples see."""
    arguments: list[str]
    statements: list[str]


def documents(pyspark: Path) -> Iterator[Document]:
    for file in sorted(pyspark.rglob("*.py")):
        path = file.relative_to(pyspark).as_posix()
        if path.startswith(tuple(_NOT_FOR_UDFS)) or "streaming" in path:
            continue
        text = file.read_text(encoding="utf-8")
        module = None if path.startswith("examples/") else f"pyspark.{path[:-3].replace('/', '.')}"
        for name, body in (_docstrings if module else _programs)(ast.parse(text)):
            statements = [
                re.sub(r"'(data|examples)/", rf"'{pyspark}/\1/", source).replace(
                    "createTempView", "createOrReplaceTempView"
                )
                for source in map(ast.unparse, _flattened(body))
                if not _ENDS_THE_SESSION.match(source)
            ]
            whole = "\n".join(statements)
            if functions_of(ast.parse(whole)) and not _NEEDS_MORE.search(whole):
                given = [f"{pyspark}/{e}" if "/" in e else e for e in _ARGUMENTS.get(file.name, [])]
                yield Document(f"{path.split('python/')[-1]}:{name}", module, given, statements)


def functions_of(tree: ast.AST) -> list[Function]:
    """The outermost functions, and the classes of table functions."""
    found: list[Function] = []
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.ClassDef):
            found += [node] if any(getattr(e, "name", "") == "eval" for e in node.body) else []
        else:
            found += [node] if isinstance(node, Function) else functions_of(node)
    return found


def _docstrings(tree: ast.Module) -> Iterator[tuple[str, list[ast.stmt]]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            body: list[ast.stmt] = []
            with suppress(ValueError):
                for example in doctest.DocTestParser().get_examples(ast.get_docstring(node) or ""):
                    with suppress(SyntaxError):
                        body += ast.parse(example.source).body
            yield f"{getattr(node, 'name', 'module')}:{getattr(node, 'lineno', 1)}", body


def _programs(tree: ast.Module) -> Iterator[tuple[str, list[ast.stmt]]]:
    """A file's main block, or each of its functions that is an example of its own."""
    defined = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    parts = [each for each in defined if ast.unparse(each.args).startswith("spark")]
    mains = [each for each in tree.body if isinstance(each, ast.If)]
    shared = [each for each in tree.body if each not in parts and each not in mains]
    for part in parts or mains:
        yield getattr(part, "name", "main"), shared + part.body


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A temporary folder's block becomes plain statements, so that each can be run alone."""
    for node in body:
        item = node.items[0] if isinstance(node, ast.With) else None
        if item and item.optional_vars and "TemporaryDirectory" in ast.unparse(item):
            yield from ast.parse(f"{ast.unparse(item.optional_vars)} = tempfile.mkdtemp()").body
            yield from _flattened(node.body)
        else:
            yield node
