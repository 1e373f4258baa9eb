"""Requests to one application's driver, within a budget. Every failure is a `ClusterError`."""

import re
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Protocol, TypeVar

import msgspec

from jupyter_capacity.model.errors import ClusterError, NotOffered
from jupyter_capacity.spark.diagnosis import replies
from jupyter_capacity.spark.diagnosis.plans import Plan, read_plan
from jupyter_capacity.spark.diagnosis.replies import Stage, seconds_of
from jupyter_capacity.spark.layers.stack import running_spark
from jupyter_capacity.spark.settings import EMR_OVERHEAD_FACTOR, FIELD_SETTINGS, READ_SETTINGS
from jupyter_capacity.spark.streaming import streaming_queries

T = TypeVar("T")

MAX_REQUESTS_A_MINUTE = 120
_MAX_RUNNING_TASKS = 50
_MAX_FAILED_TASKS = 5
_MAX_QUANTILES = 10
_MAX_QUERIES = 2000
_MAX_CACHED = 16
# An operation's own box, or the call that made an RDD.
_OPERATION = re.compile(rb"label=&quot;(\w{1,50})&quot;|&lt;br&gt;(javaToPython) at ")
_FORM_TOKEN = re.compile(rb'name="csrfToken" value="([\w-]{1,200})"')


class OverBudget(ClusterError):
    pass


class DriverConnection(Protocol):
    """How a kind of cluster reaches one application's driver."""

    def renew_deadline(self) -> None: ...

    def get(self, path: str, query: Mapping[str, str | int], *, as_text: bool) -> bytes:
        """`path` is below the root of Spark's UI."""

    def executor_output(self, attributes: Mapping[str, str]) -> str | None:
        """The end of a lost executor's standard output. `attributes` are Spark's for it."""


class SparkApi:
    def __init__(self, connection: DriverConnection, application_id: str) -> None:
        self.connection = connection
        self._id = application_id
        self._sent_at: deque[float] = deque(maxlen=MAX_REQUESTS_A_MINUTE)
        self._about: replies.Driver | None = None
        self._clock_offset = 0.0
        self._settings: dict[str, str] | None = None
        self._queries: dict[int, replies.Query | None] = {}
        self._plans: dict[int, Plan | None] = {}
        self._operations: dict[int, frozenset[str]] = {}
        self._running_tasks: dict[int, list[replies.Task]] = {}
        self.begin()

    def begin(self) -> None:
        """Starts a poll: its requests share one deadline, and none is made twice."""
        self.connection.renew_deadline()
        self._running_tasks = {}

    def now(self) -> float:
        """By the driver's clock, which may differ from ours."""
        self._driver()
        return time.monotonic() + self._clock_offset

    def age_seconds(self) -> float:
        return self.now() - seconds_of(self._driver().attempts[0].start_time)

    def settings(self) -> Mapping[str, str]:
        """Those that this Spark obeys."""
        if self._settings is None:
            given = _kept(dict(self._get("/environment", replies.Environment).spark_properties))
            running = running_spark(self.spark_version())
            obeyed = {key: text for key, text in given.items() if running.is_obeyed(key)}
            if factor := obeyed.pop(EMR_OVERHEAD_FACTOR, None):
                obeyed.setdefault(FIELD_SETTINGS["executor_memory_overhead_factor"], factor)
            self._settings = obeyed
        return self._settings

    def spark_version(self) -> str:
        return self._driver().attempts[0].app_spark_version

    def executors(self) -> list[replies.Executor]:
        """The lost ones too."""
        listed = self._get("/allexecutors", list[replies.Executor])
        return [each for each in listed if each.id != "driver"]

    def running_jobs(self) -> list[replies.Job]:
        return self._get("/jobs", list[replies.Job], status="running")

    def all_jobs(self) -> list[replies.Job]:
        """Spark keeps a thousand, and cannot be asked for fewer."""
        return self._get("/jobs", list[replies.Job])

    def streaming_queries(self) -> list[str]:
        return streaming_queries(each.thread_name for each in self._threads())

    def is_fetching_results(self) -> bool:
        return any(b"TaskResultGetter" in bytes(each.stack_trace) for each in self._threads())

    def stages(self, status: str) -> list[Stage]:
        return self._get("/stages", list[Stage], status=status)

    def running_tasks(self, stage: Stage) -> list[replies.Task]:
        if stage.stage_id not in self._running_tasks:
            self._running_tasks[stage.stage_id] = self._tasks(stage, "running", _MAX_RUNNING_TASKS)
        return self._running_tasks[stage.stage_id]

    def failed_tasks(self, stage: Stage) -> list[replies.Task]:
        return self._tasks(stage, "failed", _MAX_FAILED_TASKS)

    def finished_tasks(self, stage: Stage) -> replies.TaskSummary:
        """The driver caches the quantiles at multiples of 0.05, and works out others each time."""
        number = min(stage.num_complete_tasks, _MAX_QUANTILES)
        steps = (round(20 * (index + 0.5) / number) for index in range(number))
        quantiles = ",".join(f"{step / 20:.2f}" for step in steps)
        return self._get(f"{_path(stage)}/taskSummary", replies.TaskSummary, quantiles=quantiles)

    def plan(self, job_id: int) -> Plan | None:
        if job_id not in self._plans:
            self._plans = _newest(self._plans) | {job_id: self._read_plan(job_id)}
        return self._plans[job_id]

    def query(self, job_id: int) -> replies.Query | None:
        """Without its plan. None for a job on RDDs."""
        if job_id not in self._queries:
            self._queries = _newest(self._queries) | {job_id: self._find_query(job_id)}
        return self._queries[job_id]

    def operations(self, stage: Stage) -> frozenset[str]:
        """Only the stage's page has them. It has no tasks, which its script fetches."""
        if stage.stage_id not in self._operations:
            query = {"id": stage.stage_id, "attempt": stage.attempt_id}
            page = self._fetch("/stages/stage/", query, as_text=True)
            found = frozenset(b"".join(each).decode() for each in _OPERATION.findall(page))
            self._operations = _newest(self._operations) | {stage.stage_id: found}
        return self._operations[stage.stage_id]

    def cancel(self, job_id: int) -> None:
        """As the link on Spark's own page does, since its REST API cannot."""
        page = self._fetch("/jobs/", {}, as_text=True)
        token = {"csrfToken": found[1].decode()} if (found := _FORM_TOKEN.search(page)) else {}
        # The reply is a redirect or a page, and does not say whether the job was cancelled.
        with suppress(ClusterError):
            self._fetch("/jobs/job/kill/", {"id": job_id, **token}, as_text=True)

    def _driver(self) -> replies.Driver:
        if self._about is None:
            self._about = self._get("", replies.Driver)
            attempt = self._about.attempts[0]
            theirs = seconds_of(attempt.start_time) + attempt.duration / 1000
            # Spark 3.1.1 always says 0. The driver is then taken to agree with our clock.
            self._clock_offset = (theirs if attempt.duration else time.time()) - time.monotonic()
        return self._about

    def _find_query(self, job_id: int) -> replies.Query | None:
        brief = {"details": "false", "planDescription": "false"}
        try:
            queries = self._get("/sql", list[replies.Query], length=_MAX_QUERIES, **brief)
        except NotOffered:  # A SparkContext without a SparkSession
            return None
        return next((e for e in queries if job_id in e.running_job_ids + e.failed_job_ids), None)

    def _read_plan(self, job_id: int) -> Plan | None:
        if not (listed := self.query(job_id)):
            return None
        query = self._get(f"/sql/{listed.id}", replies.Query, details="false")
        settings = {**self.settings(), **_kept(query.modified_configs)}
        return read_plan(query.plan_description, settings)

    def _threads(self) -> list[replies.Thread]:
        return self._get("/executors/driver/threads", list[replies.Thread])

    def _tasks(self, stage: Stage, status: str, most: int) -> list[replies.Task]:
        return self._get(f"{_path(stage)}/taskList", list[replies.Task], status=status, length=most)

    def _get(self, path: str, shape: type[T], **query: str | int) -> T:
        body = self._fetch(f"/api/v1/applications/{self._id}{path}", query)
        try:
            return msgspec.json.decode(body, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise ClusterError("bad_reply", "The reply of Spark's driver cannot be read.") from None

    def _fetch(self, path: str, query: Mapping[str, str | int], *, as_text: bool = False) -> bytes:
        now = time.monotonic()
        if len(self._sent_at) == MAX_REQUESTS_A_MINUTE and now - self._sent_at[0] < 60:
            raise OverBudget("too_many_requests", "Spark's driver has been asked often enough.")
        self._sent_at.append(now)
        return self.connection.get(path, query, as_text=as_text)


def _newest(cache: dict[int, T]) -> dict[int, T]:
    return dict(list(cache.items())[-_MAX_CACHED:])


def _path(stage: Stage) -> str:
    return f"/stages/{stage.stage_id}/{stage.attempt_id}"


def _kept(settings: Mapping[str, str]) -> dict[str, str]:
    """The others may hold credentials."""
    return {
        key: text
        for key, text in settings.items()
        if key in READ_SETTINGS or key.startswith("spark.sql.adaptive.")
    }
