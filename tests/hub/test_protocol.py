"""Run this file to print the record of a new protocol."""

import inspect
from pathlib import Path

import msgspec
from msgspec import inspect as types

from jupyter_capacity.clusters.yarn.snapshot import YarnSnapshot
from jupyter_capacity.hub import messages
from jupyter_capacity.queues.holders import Holders

RECORDS = Path(__file__).parents[1] / "fixtures" / "protocol"


def fields_of(kind, path, above=()):
    """A line for each field, with its name in the JSON and its type. ! marks a required one."""
    if isinstance(kind, types.Metadata):
        yield from fields_of(kind.type, path, above)
    elif hasattr(kind, "fields"):
        for at, field in enumerate(kind.fields if kind.cls not in above else ()):
            name = at if isinstance(kind, types.NamedTupleType) else field.encode_name
            mark = "!" if field.required else ""
            yield from fields_of(field.type, f"{path}.{name}{mark}", (*above, kind.cls))
    elif inner := getattr(kind, "types", None) or getattr(kind, "item_types", None):
        for each in inner:
            yield from fields_of(each, path, above)
    elif inner := getattr(kind, "item_type", None) or getattr(kind, "value_type", None):
        yield from fields_of(inner, f"{path}[]", above)
    else:
        yield f"{path} {getattr(kind, 'values', None) or type(kind).__name__}"


def protocol():
    own = inspect.getmembers(messages, lambda each: isinstance(each, type(msgspec.Struct)))
    sent = [each for _, each in own if each.__module__ == messages.__name__]
    kinds = types.multi_type_info([*sent, Holders, YarnSnapshot])
    known = tuple(kind.cls for kind in kinds)
    return {
        line
        for kind in kinds
        for line in fields_of(kind, kind.cls.__name__, tuple(c for c in known if c is not kind.cls))
    }


def test_the_messages_change_only_with_the_protocols_number():
    """A field with a default may be added. For any other change, raise `messages.PROTOCOL`."""
    recorded = set((RECORDS / f"{messages.PROTOCOL}.txt").read_text().splitlines())
    assert recorded - protocol() == set()
    assert [line for line in protocol() - recorded if line.split()[0].endswith("!")] == []


if __name__ == "__main__":
    print(*sorted(protocol()), sep="\n")
