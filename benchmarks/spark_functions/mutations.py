"""Plants one fault in a function. Whether the job then fails is for Spark to say."""

import ast
from collections.abc import Callable
from random import Random

from benchmarks.spark_functions.corpus import Function

_Body = ast.FunctionDef | ast.Lambda


def entry_of(function: Function) -> _Body:
    if isinstance(function, ast.ClassDef):
        return next(each for each in function.body if getattr(each, "name", "") == "eval")
    return function


def run_first(function: _Body, source: str) -> None:
    expression = ast.parse(source, mode="eval").body
    if isinstance(function, ast.Lambda):
        pair = ast.Tuple([expression, function.body], ast.Load())
        function.body = ast.Subscript(pair, ast.Constant(1), ast.Load())
    else:
        function.body.insert(0, ast.Expr(expression))


def mutate(function: Function, random: Random) -> str:
    """Changes `function` in place, and names the kind of fault."""
    entry = entry_of(function)
    for kind in random.sample(list(_MUTATIONS), len(_MUTATIONS)):
        if _MUTATIONS[kind](entry, random) is not False:
            return kind
    raise AssertionError("The first kinds fit any function.")


def _inside(function: _Body) -> list[ast.AST]:
    body = function.body if isinstance(function.body, list) else [function.body]
    return [node for each in body for node in ast.walk(each)]


def _change(kind: type, change: Callable[..., object], when: Callable[..., object] = bool):
    def mutation(function: _Body, random: Random) -> bool:
        nodes = [each for each in _inside(function) if isinstance(each, kind) and when(each)]
        if nodes:
            change(random.choice(nodes))
        return bool(nodes)

    return mutation


def _result(template: str):
    def mutation(function: _Body, random: Random) -> bool:
        def changed(value: ast.expr) -> ast.expr:
            return ast.parse(template.format(ast.unparse(value)), mode="eval").body

        if isinstance(function, ast.Lambda):
            function.body = changed(function.body)
            return True
        return _change(
            ast.Return | ast.Yield,
            lambda node: setattr(node, "value", changed(node.value)),
            lambda node: node.value,
        )(function, random)

    return mutation


_MUTATIONS = {
    "a package that only the kernel has": lambda f, _: run_first(f, "__import__('yaml')"),
    "a lock": lambda f, _: run_first(f, "a_lock.locked()"),
    "the driver's session": lambda f, _: run_first(f, "spark.range(1)"),
    "a variable that only the kernel has": lambda f, _: run_first(f, "os.environ['ONLY_HERE']"),
    "one more parameter": lambda f, _: f.args.args.insert(0, ast.arg("extra")),
    "a misspelt name": _change(
        ast.Name, lambda e: setattr(e, "id", f"{e.id}_"), lambda e: isinstance(e.ctx, ast.Load)
    ),
    "a misspelt attribute": _change(ast.Attribute, lambda e: setattr(e, "attr", f"{e.attr}s")),
    "a number as text": _change(
        ast.Constant, lambda e: setattr(e, "value", str(e.value)), lambda e: type(e.value) is int
    ),
    "a number off by two": _change(
        ast.Constant, lambda e: setattr(e, "value", e.value - 2), lambda e: type(e.value) is int
    ),
    "another operator": _change(ast.BinOp, lambda e: setattr(e, "op", ast.Mod())),
    "a result as text": _result("'<%s>' % (({}),)"),
    "a result in a list": _result("[({})]"),
    "a NumPy result": _result("numpy.array([({})])[0]"),
}
