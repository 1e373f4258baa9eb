"""Waits or reservations as the state file holds them, so that a restart loses none."""

import json
from contextlib import suppress
from typing import Generic, TypeVar

import msgspec

from jupyter_capacity.admission.records.database import Database

T = TypeVar("T")


class Kept(Generic[T]):
    def __init__(self, database: Database | None, kind: str, shape: type[T]) -> None:
        """Without a database, nothing is kept."""
        self._database = database
        self._kind = kind
        self._shape = shape

    def load(self) -> list[T]:
        """In order of arrival. This blocks."""
        query = "SELECT body FROM kept WHERE kind = ? ORDER BY rowid"
        rows = self._database.read_now(query, self._kind) if self._database else []
        loaded = []
        for (body,) in rows:
            # One damaged row must not keep the service from starting.
            with suppress(ValueError, msgspec.ValidationError):
                loaded.append(msgspec.convert(json.loads(body), self._shape))
        return loaded

    def put(self, key: str, value: T) -> None:
        if self._database:
            body = json.dumps(msgspec.to_builtins(value))
            self._database.write("REPLACE INTO kept VALUES (?, ?, ?)", self._kind, key, body)

    def drop(self, key: str) -> None:
        if self._database:
            self._database.write("DELETE FROM kept WHERE kind = ? AND key = ?", self._kind, key)
