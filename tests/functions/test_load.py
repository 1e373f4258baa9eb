"""What only loading in the target shows, and what ships wrongly without an error."""

import sys
import tracemalloc

import pytest

from tests.support.environments import install, make_environment, site_packages


def by_path(findings):
    return {each.path: each for each in findings}


def test_ordinary_notebook_code_raises_no_alarm(notebook, serializer):
    report = notebook.check(
        """
        import contextlib, numpy, re, requests
        unused = threading.Lock()
        @dataclasses.dataclass
        class Settings:
            unused: int = 1
        class Store:
            def __init__(self): self.db = sqlite3.connect(":memory:")
            def __getstate__(self): return {"db": None}
        settings, store, session = Settings(), Store(), requests.Session()
        log, word, loop = logging.getLogger("quiet"), re.compile("a+"), []
        loop.append(loop)
        def job():
            import os.path, xml.etree.ElementTree
            from collections import abc
            class Local:
                size = 1
                double = size * 2
            log.debug("%s", session.headers)
            assert os.listdir() == [] and loop[0] is loop and store.db is None
            return numpy.ones(settings.unused), word.match("a"), Local.double
        """,
        serializer=serializer,
        run=True,
    )
    assert (report.stage, report.called, report.problems, report.warnings) == ("ok", True, [], [])
    assert (report.environment, report.python) == ("kernel", sys.executable)
    assert report.size_bytes > 500


def test_every_missing_module_is_named_at_once(notebook, bare_python, serializer, monkeypatch):
    (notebook.folder / "beside.py").write_text("class Tool: pass")
    monkeypatch.setenv("PYTHONPATH", str(notebook.folder))
    report = notebook.check(
        """
        import beside, numpy, yaml as markup
        tools = {"one": beside.Tool(), "weights": numpy.ones(3)}
        def job():
            import psutil
            return tools, markup
        """,
        python=bare_python,
        serializer=serializer,
    )
    problems = by_path(report.problems)
    assert (report.stage, report.environment) == ("load", bare_python)
    assert problems.keys() == {"tools['one']", "tools['weights']", "markup", "psutil"}
    assert "`beside`, which exists only on this machine" in problems["tools['one']"].message
    assert problems["markup"].fix == "Install `PyYAML` in the target environment."


def test_each_object_that_fails_to_load_is_named_without_its_holders(notebook, serializer):
    report = notebook.check(
        """
        class Model:
            def __setstate__(self, state):
                raise OSError("no weights here")
        class Holder:
            def __setstate__(self, state): state["model"].weights
        class Refusal(Exception):
            def __init__(self, status, reason): super().__init__(reason)
        class Forwarding:
            def __getattr__(self, name): return getattr(self.target, name)
        holder, proxy = Holder(), Forwarding()
        holder.model, proxy.target = Model(), []
        holder.model.size = 1
        history = [None, Refusal(1, "no")]
        def job(): return holder, history, proxy
        """,
        serializer=serializer,
    )
    problems = by_path(report.problems)
    assert (report.stage, problems.keys()) == ("load", {"holder.model", "history[1]", "proxy"})
    assert 'raise OSError("no weights here")' in problems["holder.model"].traceback
    assert "rebuilt from its `args`" in problems["history[1]"].fix
    assert "`__getattr__`" in problems["proxy"].fix


@pytest.mark.usefixtures("working_dill")
def test_the_serializers_disagree_as_they_would_in_a_job(notebook):
    notebook.run("main = functools.cache(lambda: 1); main.__qualname__ = 'main'")
    [problem] = notebook.check("def job(): return main()").problems
    assert (problem.path, "`__main__.main`" in problem.message) == ("main", True)
    assert notebook.check(serializer="dill", run=True).ok


def test_a_crash_while_loading_names_the_object(notebook):
    report = notebook.check(
        """
        class Native:
            def __setstate__(self, state):
                os.abort()
        parts = [Native()]
        parts[0].size = 1
        def job(): return parts
        """
    )
    assert (report.stage, report.problems[0].path) == ("load", "parts[0]")
    assert "SIGABRT" in report.problems[0].message


def test_a_target_without_the_serializer_or_with_other_versions(notebook, monkeypatch):
    python = make_environment(notebook.folder / "target")
    here = notebook.folder / "site-packages"
    here.mkdir()
    monkeypatch.syspath_prepend(here)
    for folder, version in ((here, "1.0"), (site_packages(python), "2.0")):
        install(folder, "quiet", "other_name", version)
        install(folder, "same", "same", "3.0")
        (folder / "loose.py").write_text(f"__version__ = '{version}'")
    report = notebook.check(
        "import loose, same\ndef job(): import quiet; loose, same", python=python
    )
    assert (report.stage, [*by_path(report.problems)]) == ("load", ["cloudpickle"])
    assert [each.message for each in report.warnings] == [
        f"`{name}` is version 1.0 here, but 2.0 in the target." for name in ("loose", "quiet")
    ]


def test_a_logger_loses_its_settings(notebook, serializer):
    report = notebook.check(
        """
        log = logging.getLogger("test_load.audit")
        log.handlers, log.level = [logging.StreamHandler()], logging.DEBUG
        def job(): log.debug("lost")
        """,
        serializer=serializer,
    )
    [warning] = report.warnings
    assert (report.ok, warning.path) == (True, "log")
    assert "its handler StreamHandler and its level DEBUG" in warning.message


def test_a_large_payload_names_its_largest_parts(notebook, serializer):
    report = notebook.check(
        """
        import numpy
        model = types.SimpleNamespace(weights=numpy.zeros(2**20), name="small")
        blobs = {"small": b"", "image": bytes(4 * 2**20)}
        words = [f"{n:0100}" for n in range(20_000)]
        def job(): return model, blobs, words
        """,
        serializer=serializer,
    )
    [warning] = report.warnings
    assert (report.ok, warning.path) == (True, "model.weights")
    assert warning.message.endswith(
        "`model.weights` (about 8.0 MiB), `blobs['image']` (about 4.0 MiB), "
        "`words` (about 2.0 MiB)."
    )
    assert report.size_bytes == pytest.approx(14 * 2**20, rel=0.01)


def test_arrays_of_any_layout_arrive_whole_and_are_not_copied(notebook, serializer):
    notebook.run(
        f"""
        import numpy, {serializer}
        class Tagged(numpy.ndarray): pass
        def make():
            whole = numpy.arange(4e6).reshape(2000, 2000)
            dates = numpy.arange(2_000_000).astype("datetime64[s]")
            return [whole, whole.T, whole[:, ::2], whole.view(Tagged), dates]
        arrays = make()
        def job():
            for sent, made in zip(arrays, make()):
                assert type(sent) is type(made) and numpy.array_equal(sent, made)
        """
    )
    tracemalloc.start()
    try:
        report = notebook.check(serializer=serializer, run=True)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (report.ok, report.called) == (True, True), report
    assert peak_bytes < 8e6 < 120e6 < report.size_bytes
