"""Printing that a cluster's or a user's text cannot turn into terminal commands."""

import json
from collections.abc import Collection, Sequence

import msgspec


def printable(text: str) -> str:
    """Control and invisible characters, line breaks included, as visible escapes."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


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
