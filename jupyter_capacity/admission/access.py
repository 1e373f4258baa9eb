"""What the ResourceManager has said about who may submit to which queue."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from jupyter_capacity.admission.blocking import Threads, shared_task
from jupyter_capacity.model.errors import ClusterError

_REMEMBER_SECONDS = 60
_PATIENCE_SECONDS = 2
_LONGEST_SURVEY_SECONDS = 10
_MAX_AT_ONCE = 8


class QueueAccess:
    """No answer counts as allowed: what cannot be known is never a reason to refuse."""

    def __init__(self, may_submit: Callable[[str, str], bool | None]) -> None:
        self._may_submit = may_submit
        self._threads = Threads(2 * _MAX_AT_ONCE)
        self._turns = asyncio.Semaphore(_MAX_AT_ONCE)
        self._questions: dict[tuple[str, str], tuple[float, asyncio.Task[None]]] = {}
        self._denied: dict[str | None, frozenset[str]] = {}
        """By user."""

    def denied_queues(self, user: str | None) -> frozenset[str]:
        self._forget_old_answers()
        return self._denied.get(user, frozenset())

    async def learn(self, queues: Iterable[str], user: str | None) -> None:
        """Ask about those of `queues` that are not remembered."""
        if user is None:
            return
        self._forget_old_answers()
        give_up_at = time.monotonic() + _LONGEST_SURVEY_SECONDS
        unasked = iter(queues)
        while some := [self._question(each, user) for each in islice(unasked, _MAX_AT_ONCE)]:
            if pending := [question for question in some if not question.done()]:
                await asyncio.wait(pending)
            if time.monotonic() > give_up_at:
                break

    def _question(self, queue: str, user: str) -> "asyncio.Task[None]":
        if (queue, user) not in self._questions:
            task = shared_task(self._ask(queue, user))
            self._questions[queue, user] = time.monotonic(), task
        return self._questions[queue, user][1]

    async def _ask(self, queue: str, user: str) -> None:
        async with self._turns:
            with suppress(ClusterError):
                answer = await self._threads.run(
                    lambda: self._may_submit(queue, user), _PATIENCE_SECONDS
                )
                if answer is False:
                    self._denied[user] = self.denied_queues(user) | {queue}

    def _forget_old_answers(self) -> None:
        while self._questions:
            oldest, (asked_at, _) = next(iter(self._questions.items()))
            if time.monotonic() - asked_at < _REMEMBER_SECONDS:
                return
            del self._questions[oldest]
            queue, user = oldest
            if still_denied := self._denied.pop(user, frozenset()) - {queue}:
                self._denied[user] = still_denied
