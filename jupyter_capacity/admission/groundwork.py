"""The passes over every queue that a refusal needs, made off the event loop."""

import asyncio

from jupyter_capacity.concurrency import shared_task
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.policy.rules import Policy


class Groundwork:
    """The snapshot and the policy keep the results, so a judgement finds them ready."""

    def __init__(self) -> None:
        self._latest: tuple[Snapshot, Policy, asyncio.Task[None]] | None = None

    async def lay(self, snapshot: Snapshot, policy: Policy) -> None:
        if not (self._latest and self._latest[0] is snapshot and self._latest[1] is policy):
            self._latest = snapshot, policy, shared_task(asyncio.to_thread(_lay, snapshot, policy))
        await asyncio.shield(self._latest[2])


def _lay(snapshot: Snapshot, policy: Policy) -> None:
    _, places = snapshot.paths_by_short_name, snapshot.promising_places
    for place in places if policy.rules else ():
        policy.for_queue(*place)
