"""Asks the server before Spark submits, and withdraws the application when that is wanted.

Nothing here may keep Spark from going ahead, except the server's refusal.
"""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from . import channel
from .note import Note
from .pick import TAGS, with_tags
from .pyspark_internals import (
    Submission,
    drop_builder_options,
    stop,
    wrap_builders,
    wrap_submissions,
)

_TIMEOUT_SECONDS = 3
_POLL_SECONDS = 1
# Spark uploads its libraries before it submits, which can take minutes.
_LONGEST_WITHDRAWAL_SECONDS = 600
_LONGEST_WAIT_FOR_EARLIER_SECONDS = 60
_SECONDS_TO_APPEAR = 10
_DENIED = re.compile("does not have permission to submit|cannot submit applications to queue")

_latest: _Attempt | None = None


class Refused(Exception):
    """For a kernel that has not imported jupyter_capacity, whose own class is raised otherwise."""

    __module__ = "jupyter_capacity"

    def __init__(self, verdict: dict[str, Any]) -> None:
        super().__init__(verdict["message"])
        self.verdict = SimpleNamespace(**verdict, to_dict=lambda: verdict)

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of PySpark's frames, which are no help."""
        return [f"Refused: {self}"]


def _refused(verdict: dict[str, Any]) -> Exception:
    refused: Exception = getattr(sys.modules.get("jupyter_capacity"), "Refused", Refused)(verdict)
    return refused


def check_sessions_of(context_class: Any) -> None:
    wrap_submissions(context_class, _build)


def keep_choices_in(session_class: Any) -> None:
    wrap_builders(session_class, _changes_in)


def _changes_in(context: Any) -> dict[str, str | None]:
    return _latest.changes if _latest and _latest.submission.context is context else {}


def stop_session(session_id: str) -> None:
    """The server calls this when the user has chosen to stop the session, or to build it again."""
    if _latest and _latest.id == session_id:
        with _latest.submission.quietly():
            stop(_latest.submission.context)
            _latest.submission.wait_until_stopped()


def _build(submission: Submission) -> Any:
    global _latest
    note = None
    while True:
        try:
            if _latest:
                _latest.wait_until_withdrawn()
            note = note or Note()
            attempt = _Attempt(submission, note)
            jconf = attempt.prepare() if attempt.is_for_yarn else None
        except Exception as error:
            print(f"This session is not checked for room: {type(error).__name__}", file=sys.stderr)
            jconf = None
        if jconf is None:
            return submission.submit()
        _latest = attempt
        if attempt.refusal:
            raise _refused(attempt.refusal)
        if not attempt.must_withdraw and (built := attempt.submit(jconf)) is not None:
            drop_builder_options(attempt.changes)
            return built


class _Attempt:
    """One application. A choice under the cell ends it and begins another."""

    def __init__(self, submission: Submission, note: Note) -> None:
        self.id = os.urandom(6).hex()
        self.submission = submission
        self.refusal: dict[str, Any] | None = None
        self.changes: dict[str, str | None] = {}
        self.must_withdraw = False
        self._note = note
        self._settings = submission.settings(channel.setup["settings"], channel.setup["filled_in"])
        self._about = {"spark_version": submission.spark_version, "user": submission.account}
        self._tag = channel.setup["session_prefix"] + self.id
        self._has_returned = threading.Event()
        self._withdrawal: threading.Thread | None = None

    @property
    def is_for_yarn(self) -> bool:
        """In cluster mode the kernel is the driver of an application that already runs."""
        mode = self._settings.get("spark.submit.deployMode", "client")
        return self._settings.get("spark.master", "").startswith("yarn") and mode == "client"

    def prepare(self) -> Any:
        """The settings to submit. It returns once the server has decided, or stays silent."""
        try:
            answer = self._report("asking", access=self._queue_access())
            while answer.get("hold") and not self.must_withdraw:
                time.sleep(_POLL_SECONDS / 4)
                answer = self._report("asking")
        except KeyboardInterrupt:
            self._report("interrupted")
            raise
        self.refusal, self.changes = answer.get("refusal"), answer.get("changes", {})
        return self.submission.changed({**self.changes, TAGS: self._tags()})

    def submit(self, jconf: Any) -> Any:
        """The JVM's context, or None if it was withdrawn for another try."""
        watcher = threading.Thread(target=self._watch, daemon=True)
        built = None
        try:
            try:
                watcher.start()
                built = self.submission.submit(jconf)
            finally:
                self._has_returned.set()
                watcher.join()
        except KeyboardInterrupt:
            self._withdraw()
            self._report("interrupted")
            raise
        except Exception as error:
            if not self.must_withdraw:
                was_denied = bool(_DENIED.search(str(error)))
                if (
                    refusal := self._report("failed", was_denied=was_denied).get("refusal")
                ) and was_denied:
                    raise _refused(refusal) from None
                raise
        if not self.must_withdraw:
            self._report("built")
        if not self.must_withdraw:
            return built
        self._withdraw()
        return None

    def wait_until_withdrawn(self) -> None:
        if self._withdrawal:
            self._withdrawal.join(_LONGEST_WAIT_FOR_EARLIER_SECONDS)

    def _tags(self) -> str:
        ours = [channel.setup["tag"], self._tag]
        return with_tags(self._settings.get(TAGS, ""), ours, channel.setup["max_tags"])

    def _queue_access(self) -> dict[str, bool]:
        """In a thread, since Hadoop's client retries for many minutes."""
        access: dict[str, bool] = {}

        def ask() -> None:
            with suppress(Exception):
                access.update(self.submission.queue_access())

        asking = threading.Thread(target=ask, daemon=True)
        asking.start()
        asking.join(_TIMEOUT_SECONDS)
        return dict(access)

    def _report(self, stage: str, **found: object) -> dict[str, Any]:
        body = {"id": self.id, "stage": stage, "settings": self._settings, **self._about, **found}
        try:
            answer: dict[str, Any] = channel.ask("session", body, _TIMEOUT_SECONDS)
            if answer["needs_note"] or self._note.is_shown:
                self._note.show(self.id, answer["message"])
        except Exception:
            return {}
        self.must_withdraw = self.must_withdraw or answer["withdraw"]
        return answer

    def _watch(self) -> None:
        while not self._has_returned.wait(_POLL_SECONDS):
            self._report("submitting")
            if self.must_withdraw:
                self._withdraw()
                return

    def _withdraw(self) -> None:
        if not self._withdrawal:
            self._withdrawal = threading.Thread(target=self._kill_once_submitted, daemon=True)
            self._withdrawal.start()

    def _kill_once_submitted(self) -> None:
        """After an interrupt the JVM goes on building the context, and may not have submitted."""
        began = time.monotonic()
        with suppress(Exception), self.submission.quietly():
            while not self.submission.kill(self._tag):
                waited = time.monotonic() - began
                has_failed = waited > _SECONDS_TO_APPEAR and not self.submission.is_alive
                if has_failed or waited > _LONGEST_WITHDRAWAL_SECONDS:
                    return
                time.sleep(_POLL_SECONDS)
            self.submission.wait_until_stopped()
