"""Keeps one user's requests from crowding out everyone else's."""

import time

from jupyter_capacity.model.errors import TooMany

_BURST_SECONDS = 10


class RateLimit:
    def __init__(self, per_second: float) -> None:
        self._per_second = per_second
        self._paid_until: dict[str, float] = {}
        """When each user's requests so far would have ended at the allowed rate."""

    def charge(self, user: str, cost: int) -> None:
        now = time.monotonic()
        paid_until = max(self._paid_until.get(user, now), now)
        if paid_until - now >= _BURST_SECONDS:
            message = (
                f"Your servers and scripts ask the capacity service more than {self._per_second:g} "
                "times a second, which is the limit. Try again in a moment."
            )
            raise TooMany("too_many_requests", message)
        self._paid_until[user] = paid_until + cost / self._per_second
