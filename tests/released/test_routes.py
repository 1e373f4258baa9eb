"""The routes and fields of each release's OpenAPI file are there, and no more is required."""

from operator import attrgetter
from pathlib import Path

import pytest

from tests.released.routes import routes
from tests.support.harness import OPENAPI


def breaks(record, current):
    for line in record.splitlines():
        part, _, words = line.partition(":")
        if part not in current:
            yield f"{part} is gone"
            continue
        before, now = set(words.split()), current[part]
        yield from (f"{part}: {word} is gone" for word in before - now if not word.endswith("!"))
        for word in now - before:
            # A new object, which an older program never sends, may have required fields.
            parent = word.rpartition(".")[0].removesuffix("[]")
            if word.endswith("!") and parent in {"", *before}:
                yield f"{part}: {word[:-1]} is now required"


@pytest.mark.parametrize(
    "record", sorted(Path(__file__).parent.glob("*.txt")), ids=attrgetter("stem")
)
def test_a_client_of_the_release_still_works(record):
    assert sorted(breaks(record.read_text(), routes(OPENAPI))) == []


def test_only_a_change_that_breaks_a_client_is_named():
    record = "GET /a 200:\nPUT /b body: .gone .kept .relaxed .relaxed!"
    current = {"PUT /b body": {".kept", ".kept!", ".relaxed", ".new", ".new.part", ".new.part!"}}
    assert sorted(breaks(record, current)) == [
        "GET /a 200 is gone",
        "PUT /b body: .gone is gone",
        "PUT /b body: .kept is now required",
    ]
