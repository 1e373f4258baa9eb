"""What the cluster has said about who may submit to which queue."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import islice

from async_lru import alru_cache
from cachetools import TTLCache

from jupyter_capacity.model.errors import ClusterError

_CACHED_SECONDS = 60
_MAX_CACHED = 100_000
_TIMEOUT_SECONDS = 2
_LONGEST_SURVEY_SECONDS = 10
_MAX_AT_ONCE = 8

_EVERYONE = None


class QueueAccess:
    """No answer counts as allowed: what cannot be known is never a reason to refuse."""

    def __init__(
        self,
        may_submit: Callable[[str, str | None], Awaitable[bool | None]],
        *,
        has_many_users: bool,
    ) -> None:
        """With many users, one question about an open queue spares one for each of them."""
        self._may_submit = may_submit
        self._has_many_users = has_many_users
        self._limit = asyncio.Semaphore(_MAX_AT_ONCE)
        self._ask_once = alru_cache(_MAX_CACHED, ttl=0)(self._ask)
        self._allowed: dict[str | None, TTLCache[str, bool | None]] = defaultdict(
            lambda: TTLCache(_MAX_CACHED, _CACHED_SECONDS)
        )

    def of(self, user: str | None) -> tuple[frozenset[str], frozenset[str]]:
        """The queues that are known to deny them, and those that are known to admit them."""
        if user is _EVERYONE or (answers := self._allowed.get(user)) is None:
            return frozenset(), frozenset()
        denied = frozenset(queue for queue in answers if answers.get(queue) is False)
        return denied, frozenset(queue for queue in answers if answers.get(queue))

    def is_known(self, queue: str, user: str | None) -> bool:
        # A cluster that will not say whether everyone may does not tell of one user either.
        is_settled = self._allowed[_EVERYONE].get(queue, False) is not False
        return not user or is_settled or queue in self._allowed[user]

    async def learn(self, queues: Iterable[str], user: str | None) -> None:
        give_up_at = time.monotonic() + _LONGEST_SURVEY_SECONDS
        unknown = (queue for queue in queues if not self.is_known(queue, user))
        while time.monotonic() < give_up_at and (some := list(islice(unknown, _MAX_AT_ONCE))):
            await asyncio.gather(*(self._learn(queue, user) for queue in some))

    async def _learn(self, queue: str, user: str | None) -> None:
        if self._has_many_users and queue not in self._allowed[_EVERYONE]:
            await self._ask_once(queue, _EVERYONE)
        if not self.is_known(queue, user):
            await self._ask_once(queue, user)

    async def _ask(self, queue: str, user: str | None) -> None:
        answer = None
        async with self._limit:
            with suppress(ClusterError, asyncio.TimeoutError):
                answer = await asyncio.wait_for(self._may_submit(queue, user), _TIMEOUT_SECONDS)
        self._allowed[user][queue] = answer
