"""One snapshot under one policy, with all that is derived from the two."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from cachetools import LRUCache
from msgspec import structs

from jupyter_capacity.clusters.base import Scheduler
from jupyter_capacity.clusters.use import with_claims, without_applications
from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.judging.judge import judge, unforecast_verdict
from jupyter_capacity.judging.rows import listed_places
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.demand import Demand
from jupyter_capacity.model.errors import ClusterError
from jupyter_capacity.model.experience import NO_EXPERIENCE, Experience
from jupyter_capacity.model.forecast import Forecaster, NoForecast
from jupyter_capacity.model.snapshot import Queue, Snapshot
from jupyter_capacity.model.verdict import Claim, Judgement
from jupyter_capacity.policy.rules import Policy
from jupyter_capacity.spark.advice import advise
from jupyter_capacity.spark.layers.job import Job

_VARIANTS_CACHED = 4


class SnapshotIndex:
    def __init__(self, scheduler: Scheduler[Any], snapshot: Snapshot, policy: Policy) -> None:
        self.scheduler = scheduler
        self.snapshot = snapshot
        self.policy = policy
        self.places = cache(partial(listed_places, snapshot, policy))
        """Those that the picker lists, in order. The first call is slow on a large cluster."""
        self._variants: LRUCache[object, SnapshotIndex] = LRUCache(_VARIANTS_CACHED)

    def is_of(self, snapshot: Snapshot, policy: Policy) -> bool:
        return self.snapshot is snapshot and self.policy is policy

    async def build(self) -> None:
        """Makes the passes over every queue that a refusal needs: once, and in a thread."""
        if not self._building.done():
            await asyncio.shield(self._building)

    def with_use(
        self, claims: Sequence[Claim], freed: Sequence[Application], *, checks_nodes: bool = False
    ) -> "SnapshotIndex":
        """The same object for the same use, so that the service packs each snapshot once."""
        if not (claims or freed):
            return self
        key = tuple(claims), tuple((each.id, *each.usage.items()) for each in freed), checks_nodes
        if key not in self._variants:
            snapshot = self.snapshot
            if freed:
                placed = self.with_queues(freed)
                snapshot = without_applications(snapshot, placed, checks_nodes=checks_nodes)
            snapshot = with_claims(snapshot, claims)
            variant = self._variants[key] = SnapshotIndex(self.scheduler, snapshot, self.policy)
            variant.places = self.places
        return self._variants[key]

    def find_queue(self, name: str) -> Queue | None:
        return self.scheduler.find_queue(self.snapshot, name)

    def with_queues(self, listed: Iterable[Application]) -> Iterator[tuple[Application, Queue]]:
        return ((each, queue) for each in listed if (queue := self.find_queue(each.queue)))

    def forecaster(self, demand: Demand) -> Forecaster:
        return self.scheduler.forecaster(self.snapshot, demand)

    def assess(
        self,
        job: Job,
        policy: Policy | None = None,
        *,
        user: str | None = None,
        experience: Experience = NO_EXPERIENCE,
        is_brief: bool = False,
    ) -> Judgement:
        """`policy` is the index's own, as one start has tightened it."""
        demand, policy = self.scheduler.demand(job.request, user), policy or self.policy
        if job.contradiction:
            error = NoForecast("settings_conflict", job.contradiction, is_rejected=True)
            return _with_advice(Judgement(unforecast_verdict(demand, policy, error)), job)
        demand = replace(demand, is_pick=job.has_picked_queue, experience=experience)
        return _with_advice(judge(self.forecaster(demand), policy, is_brief=is_brief), job)

    @cached_property
    def _building(self) -> asyncio.Task[None]:
        def build() -> None:
            # The snapshot caches its names and this order, and the policy its matches.
            _, places = self.find_queue(""), self.snapshot.promising_places
            for place in places if self.policy.rules else ():
                self.policy.for_queue(*place)

        return shared_task(asyncio.to_thread(build))


def assess_unknown(
    scheduler: Scheduler[Any], job: Job, policy: Policy, error: ClusterError
) -> Judgement:
    """For when the cluster cannot be read. Advice needs no cluster."""
    demand = scheduler.demand(job.request)
    verdict = unforecast_verdict(demand, policy, error, scheduler.footprint(demand))
    return _with_advice(Judgement(verdict, is_from_outage=True), job)


def _with_advice(judgement: Judgement, job: Job) -> Judgement:
    advice = advise(job.request) + job.notes + judgement.verdict.advice
    verdict = structs.replace(judgement.verdict, advice=advice, settings=job.settings)
    return judgement._replace(verdict=verdict)
