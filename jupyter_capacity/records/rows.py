"""One kind of JSON row in the state file, such as the service's waits."""

import json
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from jupyter_capacity.records.database import Database

T = TypeVar("T", bound=msgspec.Struct)

# REPLACE would give a changed row a new rowid, which is its place in the order of arrival.
_UPSERT = (
    "INSERT INTO kept VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body"
)


class StoredRows(Generic[T]):
    def __init__(
        self,
        database: Database | None,
        kind: str,
        schema: type[T],
        restore: Callable[[list[T]], None],
    ) -> None:
        """`restore` gets all rows in order of arrival: now, and again if a file is read late.

        Without a database, nothing is stored.
        """
        self._database = database
        self._kind = kind
        if database:
            database.on_load.append(lambda: restore(_read(database, kind, schema)))
            database.on_load[-1]()

    def put(self, key: str, row: T) -> None:
        if self._database:
            body = json.dumps(msgspec.to_builtins(row))
            self._database.kept[self._kind, key] = body
            self._database.write(_UPSERT, self._kind, key, body)

    def drop(self, key: str) -> None:
        if self._database:
            self._database.kept.pop((self._kind, key), None)
            self._database.write("DELETE FROM kept WHERE kind = ? AND key = ?", self._kind, key)


def _read(database: Database, kind: str, schema: type[T]) -> list[T]:
    rows = []
    for body in [body for key, body in database.kept.copy().items() if key[0] == kind]:
        try:
            rows.append(msgspec.convert(json.loads(body), schema))
        except (ValueError, msgspec.ValidationError) as error:
            database.report_loss(
                f"A {kind} in the state file cannot be read, so it does not count: {error}. "
                "Its row is left there."
            )
    return rows
