"""What the ResourceManager has said about who may submit to which queue."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice

from jupyter_capacity.concurrency import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError

_REMEMBER_SECONDS = 60
_PATIENCE_SECONDS = 2
_LONGEST_SURVEY_SECONDS = 10
_MAX_AT_ONCE = 8

_Question = tuple[str, str | None]
"""A queue and a user. None is anyone at all."""


class QueueAccess:
    """No answer counts as allowed: what cannot be known is never a reason to refuse."""

    def __init__(
        self, may_submit: Callable[[str, str | None], bool | None], *, has_many_users: bool
    ) -> None:
        """With many users, one question about an open queue spares one for each of them."""
        self._may_submit = may_submit
        self._has_many_users = has_many_users
        self._threads = Threads(2 * _MAX_AT_ONCE)
        self._turns = asyncio.Semaphore(_MAX_AT_ONCE)
        self._questions: dict[_Question, tuple[float, asyncio.Task[None]]] = {}
        self._denied: dict[str | None, frozenset[str]] = {}

    def denied_queues(self, user: str | None) -> frozenset[str]:
        return self._denied_to(user) if user else frozenset()

    async def learn(self, queues: Iterable[str], user: str | None) -> None:
        """Ask about those of `queues` that are not remembered."""
        if user is None:
            return
        self._forget_old_answers()
        give_up_at, unasked = time.monotonic() + _LONGEST_SURVEY_SECONDS, iter(queues)
        while time.monotonic() < give_up_at and (some := list(islice(unasked, _MAX_AT_ONCE))):
            if self._has_many_users:
                await self._learn(some, None)
                some = [each for each in some if each in self._denied.get(None, ())]
            await self._learn(some, user)

    def _denied_to(self, user: str | None) -> frozenset[str]:
        self._forget_old_answers()
        return self._denied.get(user, frozenset())

    async def _learn(self, queues: Sequence[str], user: str | None) -> None:
        for queue in queues:
            if (queue, user) not in self._questions:
                self._questions[queue, user] = time.monotonic(), shared_task(self._ask(queue, user))
        asking = (self._questions[queue, user][1] for queue in queues)
        if pending := [each for each in asking if not each.done()]:
            await asyncio.wait(pending)

    async def _ask(self, queue: str, user: str | None) -> None:
        async with self._turns:
            with suppress(ClusterError):
                answer = await self._threads.run(
                    lambda: self._may_submit(queue, user), _PATIENCE_SECONDS
                )
                if answer is False:
                    self._denied[user] = self._denied_to(user) | {queue}

    def _forget_old_answers(self) -> None:
        while self._questions:
            oldest, (asked_at, _) = next(iter(self._questions.items()))
            if time.monotonic() - asked_at < _REMEMBER_SECONDS:
                return
            del self._questions[oldest]
            queue, user = oldest
            if still_denied := self._denied.pop(user, frozenset()) - {queue}:
                self._denied[user] = still_denied
