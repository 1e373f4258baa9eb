"""Printing that a cluster's or a user's text cannot turn into terminal commands."""

import json
import sys
from collections.abc import Collection, Sequence

import msgspec

from jupyter_capacity.model.wording import printable


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_json(body: object) -> None:
    print(json.dumps(msgspec.to_builtins(body), indent=2))


def print_table(rows: Sequence[Sequence[str]], *, right_aligned: Collection[int] = ()) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.rjust(width) if index in right_aligned else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(padded).rstrip())
