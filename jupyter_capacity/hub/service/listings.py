"""Lists applications by tag for many servers, in few requests to the ResourceManager."""

import asyncio

from jupyter_capacity.clusters.yarn.applications import Application, tagged_applications
from jupyter_capacity.clusters.yarn.connection.client import ResourceManagerClient
from jupyter_capacity.concurrency import Threads, shared_task

_MAX_HUNG_LISTINGS = 3


class SharedListings:
    """The tags that are asked for during one request go together in the next."""

    def __init__(self, client: ResourceManagerClient, deadline_seconds: float) -> None:
        self._client = client
        self._timeout_seconds = deadline_seconds + 1
        self._threads = Threads(_MAX_HUNG_LISTINGS)
        self._turn = asyncio.Lock()
        self._tags: set[str] = set()
        self._next: asyncio.Task[list[Application]] | None = None

    async def tagged(self, tag: str) -> list[Application]:
        self._tags.add(tag)
        self._next = self._next or shared_task(self._list())
        return [each for each in await asyncio.shield(self._next) if tag in each.tags]

    async def _list(self) -> list[Application]:
        async with self._turn:
            tags, self._tags, self._next = self._tags, set(), None
            return await self._threads.run(
                lambda: tagged_applications(self._client, tags), self._timeout_seconds
            )
