"""A simulated Spark driver behind the simulated cluster's web proxy, for faults and for time."""

import json
import time
from datetime import datetime, timezone

from jupyter_capacity.testing.simulated.transport import Reply

# Its clock is a day ahead of the server's.
_AHEAD_SECONDS = 86_400


def epoch_ago(seconds):
    return time.time() + _AHEAD_SECONDS - seconds


def ago(seconds):
    moment = datetime.fromtimestamp(epoch_ago(seconds), timezone.utc)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "GMT")


TWO_TASKS = {"numTasks": 2, "numActiveTasks": 2, "inputRecords": 10_000}


class Driver:
    def __init__(self, cluster, tags=(), queue="etl", age_seconds=9000, **submission):
        self.id = cluster.submit(queue, tags=tags, **{"executors": 1, **submission}).id
        self.calls = []
        self.fault = None
        self.executors = [{"id": "1", "isActive": True, "maxTasks": 8, "maxMemory": 2**30}]
        self.jobs, self.stages, self.failed_stages, self.tasks = [], [], [], []
        self.threads = ["main", "spark-listener-group-streams"]
        self.finished_tasks = self.query = None
        self.operations, self.stack = ["parallelize"], ""
        self.settings = {"spark.executor.memory": "4g", "spark.hadoop.secret": "hunter2"}
        self._age_seconds, self.version = age_seconds, "4.0.0"
        api = cluster._api
        api.scheduler.jobs[self.id].started_ms -= 1000 * age_seconds
        api._routes[f"GET /proxy/{self.id}(?:/api/v1/applications/{self.id})?(.*)"] = self._answer
        stock = api._job
        api._job = lambda job, viewer: (
            stock(job, viewer) | ({"applicationType": "SPARK"} if job.id == self.id else {})
        )

    @property
    def attempt(self):
        age = {"startTime": ago(self._age_seconds), "duration": 1000 * self._age_seconds}
        return {**age, "appSparkVersion": self.version}

    def run_stage(self, seconds, **figures):
        number = len(self.jobs)
        self.jobs.append({"jobId": number, "stageIds": [number], "submissionTime": ago(seconds)})
        self.stages = [{"stageId": number, "firstTaskLaunchedTime": ago(seconds), **figures}]
        self.executors[0]["totalTasks"] = number + 1

    def end_job(self, seconds_ago=0):
        self.jobs[-1]["completionTime"], self.stages = ago(seconds_ago), []

    def lose_executor(self, reason, **fields):
        number = str(len(self.executors) + 1)
        lost = {"id": number, "isActive": False, "removeTime": ago(1), "removeReason": reason}
        self.executors.append(lost | fields)

    def _answer(self, call, path):
        self.calls.append((path, call.query))
        if self.fault:
            return self.fault
        status = call.query.get("status")
        replies = {
            "": {"attempts": [self.attempt]},
            "/environment": {"sparkProperties": list(self.settings.items())},
            "/allexecutors": self.executors,
            "/executors/driver/threads": [
                {"threadName": each, "stackTrace": {"elems": [self.stack]}} for each in self.threads
            ],
            "/jobs": [each for each in self.jobs if not (status and "completionTime" in each)],
            "/stages": self.failed_stages if status == "failed" else self.stages,
            "/sql": [self.query] if self.query else [],
            "/sql/0": self.query,
        }
        if path.endswith("/taskSummary"):
            return Reply(200, json.dumps(self.finished_tasks).encode())
        if path == "/stages/stage/":
            return Reply(200, "".join(f"label=&quot;{e}&quot;;" for e in self.operations).encode())
        if path.startswith("/jobs/"):
            return Reply(200, b"<html>The jobs</html>")
        return Reply(200, json.dumps(replies.get(path, self.tasks)).encode())


async def shown(kernel):
    return (await kernel.report())["applications"][0]


async def said(kernel):
    return {each["code"]: each["message"] for each in (await shown(kernel))["problems"]}
