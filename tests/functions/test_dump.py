"""Naming the objects that cannot be dumped."""

import json
import random
import sqlite3
import sys
import threading
from collections import OrderedDict, deque, namedtuple
from types import CodeType, SimpleNamespace

import dill
import pytest


def paths(report):
    return sorted(each.path for each in report.problems)


def test_the_answer_names_the_users_object_and_the_way_out(notebook, serializer):
    report = notebook.check(
        """
        class Part: pass
        source, pipeline = Part(), Part()
        source.db = sqlite3.connect(":memory:")
        pipeline.stages = [None, types.SimpleNamespace(source=source)]
        def job(): return pipeline
        """,
        serializer=serializer,
    )
    assert (report.ok, report.stage, bool(report)) == (False, "dump", False)
    assert report.to_dict()["problems"] == [
        {
            "path": "pipeline.stages[1].source.db",
            "message": "`pipeline.stages[1].source.db` is an SQLite connection, "
            "which cannot be shipped.",
            "fix": "Open it inside the function.",
            "traceback": None,
        }
    ]


def test_every_way_of_holding_an_object_has_its_path(notebook, serializer):
    report = notebook.check(
        """
        import numpy
        def bad(): return sqlite3.connect(":memory:")
        class Base:
            inherited = bad()
        class Model(Base):
            __slots__ = ("slot", "__private")
            shared = bad()
            def __init__(self): self.slot, self.__private = bad(), bad()
            @property
            def rate(self): return for_property
            @staticmethod
            def build(): return for_static
        @dataclasses.dataclass
        class Settings:
            field: object
        class Renaming:
            def __init__(self): self.dropped, self.kept = bad(), bad()
            def __getstate__(self): return {"other_name": self.kept}
        for_property, for_static, for_helper = bad(), bad(), bad()
        model, settings, renaming = Model(), Settings(bad()), Renaming()
        by_key, members = {bad(): 1}, {bad()}
        grid = numpy.array([[0, 0], [bad(), 0]], dtype=object)
        counts = collections.defaultdict(list, {(1, "a"): [bad()]})
        failure = ValueError(bad())
        bound = functools.partial(print, bad(), file=bad())
        def helper(): return [for_helper for _ in "a"]
        helper.cache = bad()
        def make(closed_over):
            def job(default=bad(), *, keyword=bad()):
                return (closed_over, model, settings, renaming, by_key, members, grid, counts,
                        failure, bound, helper)
            return job
        job = make(bad())
        """,
        serializer=serializer,
    )
    assert paths(report) == [
        *("Base.inherited", "Model.shared", "bound.args[0]", "bound.keywords['file']"),
        *("by_key.<key>", "closed_over", "counts[(1, 'a')][0]", "default", "failure.args[0]"),
        *("for_helper", "for_property", "for_static", "grid[1, 0]", "helper.cache", "keyword"),
        *("members.<member>", "model._Model__private", "model.slot", "renaming.kept"),
        "settings.field",
    ]
    assert "a variable that `job` closes over" in str(report)


def test_a_path_stops_at_the_object_that_the_user_made(notebook):
    report = notebook.check(
        """
        import concurrent.futures, itertools, queue, socket, tempfile
        from six.moves import urllib
        class Worker(threading.Thread): pass
        tasks, worker, ready = queue.Queue(), Worker(), threading.Condition()
        pool = concurrent.futures.ThreadPoolExecutor()
        channel, output = socket.socket(), tempfile.TemporaryFile("w")
        rows = map(str, (n for n in "ab"))
        def job(): return tasks, worker, ready, pool, channel, output, rows, urllib
        """
    )
    nouns = {each.path: each.message.split(" is ")[1].split(",")[0] for each in report.problems}
    assert nouns == {
        "tasks": "a queue",
        "worker": "a thread",
        "ready": "a condition variable",
        "pool": "a pool of workers",
        "channel": "a socket",
        "output": "a file handle",
        "rows": "an object of type `map` that holds a generator",
        "urllib": "a lazy module from `six.moves`",
    }
    assert "`six.moves` makes its modules up on demand" in str(report)


@pytest.mark.parametrize(
    ("expression", "path"),
    [
        ("scorer", "scorer.guard"),
        ("scorer.score", "scorer.guard"),
        ("Scorer().score", "Scorer().guard"),
        ("lambda: scorer", "scorer.guard"),
        ("functools.partial(scorer.score)", "scorer.guard"),
        ("scorer.guard.acquire", "scorer.guard"),
    ],
)
def test_any_callable_can_be_checked(notebook, expression, path):
    source = """
        class Scorer:
            def __init__(self): self.guard = threading.Lock()
            def score(self): pass
            __call__ = score
        scorer = Scorer()
        """
    assert paths(notebook.check(source, expression)) == [path]


def test_a_shared_object_is_one_problem_with_its_other_names(notebook):
    [problem] = notebook.check(
        """
        guard = threading.Lock()
        settings = {"guard": guard}
        def helper(): return guard, settings
        def job(): return helper()
        """
    ).problems
    assert problem.message.endswith(
        "It is used through `job` → `helper`. It is also known as `settings['guard']`."
    )


def test_faulty_reducers_do_not_end_the_pass(notebook, serializer):
    report = notebook.check(
        """
        class Raising:
            def __getstate__(self): raise RuntimeError("not now")
            def __repr__(self): raise SystemExit
        class Malformed:
            def __reduce__(self): return 1, 2
        class Nameless:
            def __reduce__(self): return "nowhere"
        class Endless:
            def __getstate__(self): return self.__getstate__()
        things = [Raising(), Malformed(), Nameless(), Endless(), (n for n in "a")]
        def job(): return things
        """,
        serializer=serializer,
    )
    assert paths(report) == [f"things[{index}]" for index in range(5)]
    assert "RuntimeError: not now" in str(report)


def test_a_serializer_that_dumps_no_code_is_not_the_functions_fault(notebook, monkeypatch):
    monkeypatch.setitem(dill.Pickler.dispatch, CodeType, lambda _, code: code.co_removed)
    with pytest.raises(ValueError, match=r"dill cannot dump the code .*co_removed.* Upgrade it"):
        notebook.check("def job(): pass", serializer="dill")


def test_deep_nesting_gives_a_short_report(notebook, serializer):
    report = notebook.check(
        """
        chain = None
        for _ in range(30_000): chain = {"next": chain}
        index = {"chain": chain, "rows": (n for n in "a")}
        def job(): return index
        """,
        serializer=serializer,
    )
    assert paths(report) == ["index['chain']", "index['rows']"]
    assert "nested too deeply" in report.problems[0].message


def test_nor_does_it_crash_a_kernel_that_has_raised_its_recursion_limit(notebook, serializer):
    limit = sys.getrecursionlimit()
    try:
        report = notebook.check(
            """
            sys.setrecursionlimit(10**7)
            class Unfolding:
                def __reduce__(self): return list, ([Unfolding()],)
            endless = Unfolding()
            def job(): return endless
            """,
            serializer=serializer,
        )
        assert (paths(report), sys.getrecursionlimit()) == (["endless"], 10**7)
    finally:
        sys.setrecursionlimit(limit)


@pytest.mark.usefixtures("working_dill")
def test_nesting_that_dill_can_just_manage_is_no_alarm(notebook):
    notebook.run(
        """
        import dill
        def job(): return nest
        nest = []
        try:
            while dill.dumps(job, recurse=True):
                for _ in range(20): nest = [nest]
        except RecursionError:
            for _ in range(40): [nest] = nest
        """
    )
    assert notebook.check(serializer="dill").ok


def test_thousands_of_culprits_give_a_short_report_that_keeps_the_odd_one(notebook):
    report = notebook.check(
        """
        guards = {f"k{n}": threading.Lock() for n in range(5000)}
        guards["k2500"] = sqlite3.connect(":memory:")
        def job(): return guards
        """
    )
    assert report.problems[0].path == "guards['k2500']"
    assert report.problems[-1].message.startswith("4,996 more")
    assert len(json.dumps(report.to_dict())) < 3000


def test_a_lock_among_many_objects_is_found_with_its_key(notebook):
    report = notebook.check(
        """
        rows = {f"k{n}": types.SimpleNamespace(tags=[n]) for n in range(30_000)}
        rows["k23456"].tags.append(threading.Lock())
        rows["image"] = bytes(11 * 2**20)
        def job(): return rows
        """
    )
    assert paths(report) == ["rows['k23456'].tags[1]"]
    assert report.warnings[0].message.startswith("The payload is large")


class Plain:
    pass


class Slotted:
    __slots__ = ("first", "second", "third")


Triple = namedtuple("Triple", Slotted.__slots__)


def _with_attributes(obj, values):
    for name, value in Triple._make(values)._asdict().items():
        setattr(obj, name, value)
    return obj


_KEYS = ("a b", 7, ("x", None))
_INDEXES = ["[0]", "[1]", "[2]"]
_NAMES = [f".{name}" for name in Slotted.__slots__]
_HOLDERS = [
    (list, _INDEXES),
    (tuple, _INDEXES),
    (deque, _INDEXES),
    (Triple._make, _NAMES),
    (
        lambda values: {key: values[n] for n, key in enumerate(_KEYS)},
        [f"[{key!r}]" for key in _KEYS],
    ),
    (lambda values: OrderedDict(enumerate(values)), _INDEXES),
    (lambda values: _with_attributes(Plain(), values), _NAMES),
    (lambda values: _with_attributes(Slotted(), values), _NAMES),
    (lambda values: _with_attributes(SimpleNamespace(), values), _NAMES),
]


def _grow(dice, path, depth, planted, must_plant):
    if depth == 0 or (not must_plant and dice.random() < 0.4):
        if not (must_plant or dice.random() < 0.03):
            return dice.choice([1, "text", 2.5, None, [], threading.Thread])
        planted.append(path)
        return dice.choice([lambda: sqlite3.connect(":memory:"), lambda: (n for n in "a")])()
    build, steps = dice.choice(_HOLDERS)
    chosen = dice.choice(steps) if must_plant else None
    return build([_grow(dice, path + step, depth - 1, planted, step == chosen) for step in steps])


def test_objects_planted_in_random_structures_are_found_by_their_exact_paths(notebook, serializer):
    notebook.run("def job(): return data")
    for seed in range(60):
        dice, planted = random.Random(seed), []
        notebook.names["data"] = _grow(dice, "data", dice.randint(0, 7), planted, True)
        assert paths(notebook.check(serializer=serializer)) == sorted(planted), seed
