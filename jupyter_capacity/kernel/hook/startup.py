"""Runs before a kernel's first cell: tags child processes, and waits for PySpark to be imported."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from typing import Any, Callable

from .channel import setup, share_stdin

_OPTIONS = ("KERNEL_EXTRA_SPARK_OPTS", "PYSPARK_SUBMIT_ARGS")
_DASK_TAGS = "DASK_YARN__TAGS"
_MODULES_BY_CLASS = {
    "SparkContext": ("pyspark.core.context", "pyspark.context"),
    "SparkSession": ("pyspark.sql.session",),
}


def install(given: dict[str, Any]) -> None:
    """Idempotent."""
    if setup:
        return
    setup.update(given)
    # What child processes submit gets a second tag, so that it is not ended with the kernel.
    alone = re.compile(re.escape(setup["tag"]) + r"(?![\w,-])")
    for name in os.environ.keys() & _OPTIONS:
        os.environ[name] = alone.sub(f"{setup['tag']},{setup['detached_tag']}", os.environ[name])
    if tags := os.environ.get(_DASK_TAGS):
        # Dask in the kernel reads `os.environ`, which this leaves alone. Children inherit it.
        both = f"{setup['tag']!r}, {setup['detached_tag']!r}"
        os.putenv(_DASK_TAGS, tags.replace(repr(setup["tag"]), both))
    _on_pyspark(SparkContext=_check_sessions, SparkSession=_keep_choices)
    if sys.platform != "win32":  # A forked worker cannot use the kernel's sockets.
        os.register_at_fork(after_in_child=setup.clear)
    share_stdin()


def install_for_run(pick: dict[str, str], tag: str, max_tags: int) -> None:
    """In each Python that `jupyter capacity run` starts."""

    def route(context_class: Any) -> None:
        from .pick import keep_pick, keep_tag

        keep_pick(context_class, pick)
        keep_tag(context_class, tag, max_tags)

    _on_pyspark(SparkContext=route)


def _check_sessions(context_class: Any) -> None:
    try:
        # Not at the top: compiling them would slow down every kernel's start.
        from .pick import keep_pick
        from .session import check_sessions_of

        keep_pick(context_class, setup["pick"])
        check_sessions_of(context_class)
    except Exception as error:
        print(f"Spark sessions will not be checked in this kernel: {error!r}", file=sys.stderr)


def _keep_choices(session_class: Any) -> None:
    with suppress(Exception):  # A choice holds without this, though `spark.conf` may not show it.
        from .session import keep_choices_in

        keep_choices_in(session_class)


def _on_pyspark(**acts: Callable[[Any], None]) -> None:
    """Each is called with the class of its name."""
    # This package's importer stays too, for `acts` to import the rest with.
    importer: Any = sys.modules[__name__].__loader__
    watcher = _PySparkWatcher(acts)
    sys.meta_path[:0] = [watcher, importer]
    watcher.find_spec()


class _PySparkWatcher:
    """A finder that finds no module. It uses every import to look for PySpark's classes."""

    def __init__(self, acts: dict[str, Callable[[Any], None]]) -> None:
        self._acts = acts

    def find_spec(self, name: str = "", path: Any = None, target: Any = None) -> None:
        due = []
        for class_name in list(self._acts):
            for module in _MODULES_BY_CLASS[class_name]:
                found = getattr(sys.modules.get(module), "__dict__", {}).get(class_name)
                if found and (act := self._acts.pop(class_name, None)):
                    due.append((act, found))
        for act, found in due:  # Only now, since their own imports come here again.
            act(found)
