"""Looks at a Spark driver only when someone asks, and at most once every few seconds."""

import asyncio
import math
import time
from typing import NamedTuple

from jupyter_capacity.clusters.yarn.applications import Application
from jupyter_capacity.clusters.yarn.connection.client import NotOffered, ResourceManagerClient
from jupyter_capacity.clusters.yarn.spark_ui.api import OverBudget
from jupyter_capacity.clusters.yarn.spark_ui.watch import Sight, SparkWatch
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.problem import Problem
from jupyter_capacity.server.applications.listing import Listings

_LOOK_EVERY_SECONDS = 2
# A finding costs more requests, and its user already knows.
_FOLLOW_EVERY_SECONDS = 4
_RETRY_EVERY_SECONDS = 20
# A new application's UI is not up yet, and a stage that ends mid-look is a 404.
_GRACE_SECONDS = 10


class Look(NamedTuple):
    sight: Sight | None = None
    blind_spot: str | None = None


class Watcher:
    """For one application."""

    def __init__(self, listings: Listings) -> None:
        self.losses: list[Problem] = []
        """As last seen. When too many end the application, its UI goes with it."""
        self._latest = Look()
        self._asking_since = math.inf
        self._listings = listings
        self._watch: SparkWatch | None = None
        self._looking: asyncio.Task[None] | None = None
        self._due_at = -math.inf
        self._failing_since = math.inf

    async def look(self, application: Application, idle_after_seconds: float) -> Look:
        if self._looking is None or (self._looking.done() and time.monotonic() >= self._due_at):
            self._looking = shared_task(self._look(application, idle_after_seconds))
        await asyncio.shield(self._looking)
        return self._latest

    def asking_seconds(self, *, is_asking: bool) -> float:
        """For how long it has been seen asking YARN for executors."""
        now = time.monotonic()
        self._asking_since = min(self._asking_since, now) if is_asking else math.inf
        return max(now - self._asking_since, 0)

    def outdate(self) -> None:
        self._due_at = -math.inf

    async def _look(self, application: Application, idle_after_seconds: float) -> None:
        def look(client: ResourceManagerClient) -> Sight:
            self._watch = self._watch or SparkWatch(client, application.id)
            return self._watch.look(application, idle_after_seconds)

        began = time.monotonic()
        try:
            sight = await self._listings.call(look)
            self._latest, self._failing_since = Look(sight), math.inf
            self.losses = [each for each in sight.problems if each.code == "killed_for_memory"]
        except OverBudget:
            self._latest = Look()
        except ClusterError as error:
            self._failing_since = min(self._failing_since, began)
            is_lasting = time.monotonic() - self._failing_since >= _GRACE_SECONDS
            self._latest = Look(blind_spot=_blind_spot(error) if is_lasting else None)
        self._due_at = time.monotonic() + _pause_seconds(self._latest)


def _pause_seconds(look: Look) -> float:
    if look.blind_spot:
        return _RETRY_EVERY_SECONDS
    return _FOLLOW_EVERY_SECONDS if look.sight and look.sight.problems else _LOOK_EVERY_SECONDS


def _blind_spot(error: ClusterError) -> str:
    if error.code == "authentication_failed" or (
        isinstance(error, NotOffered) and error.status == 403
    ):
        cause = "This server's account may not view it; see spark.ui.view.acls."
    elif error.code == "timed_out":
        cause = "The driver does not answer in time, and may itself be short of memory."
    elif error.code == "reply_too_large":
        cause = "Its replies are too large to read."
    else:
        cause = "It may be turned off (spark.ui.enabled), or out of the web proxy's reach."
    return f"Spark's UI cannot be reached through YARN, so slow stages go unexplained. {cause}"
