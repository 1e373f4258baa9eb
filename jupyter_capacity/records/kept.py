"""Waits or reservations as the state file holds them, so that a restart loses none."""

import json
from typing import Generic, TypeVar

import msgspec

from jupyter_capacity.records.database import Database

T = TypeVar("T")


class Kept(Generic[T]):
    def __init__(self, database: Database | None, kind: str, shape: type[T]) -> None:
        """Without a database, nothing is kept."""
        self._database = database
        self._kind = kind
        self._shape = shape
        self._loads = 0

    def load(self) -> list[T]:
        """All, in order of arrival, if a file has been read since the last call. Else none."""
        if not self._database or self._loads == self._database.loads:
            return []
        self._loads, loaded = self._database.loads, []
        for (kind, key), body in self._database.kept.copy().items():
            try:
                if kind == self._kind:
                    loaded.append(msgspec.convert(json.loads(body), self._shape))
            except (ValueError, msgspec.ValidationError) as error:
                self._database.log.error("The stored %s %r cannot be read: %s.", kind, key, error)
        return loaded

    def put(self, key: str, value: T) -> None:
        if self._database:
            body = json.dumps(msgspec.to_builtins(value))
            self._database.kept[self._kind, key] = body
            self._database.write("REPLACE INTO kept VALUES (?, ?, ?)", self._kind, key, body)

    def drop(self, key: str) -> None:
        if self._database:
            self._database.kept.pop((self._kind, key), None)
            self._database.write("DELETE FROM kept WHERE kind = ? AND key = ?", self._kind, key)
