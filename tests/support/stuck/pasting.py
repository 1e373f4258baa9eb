"""Puts a note's code where its words say, as a reader would who knows nothing else of Spark."""

import re

# The words, the statement that they point to, and whether the code takes its place.
_PLACES = [
    ("right after the call that reads or creates the data", r"^{name} = ", False),
    ("right after the call that shuffles the data", r"join\(|groupBy|ByKey|artition(By)?\(", False),
    ("right after the window", r"ranked\(|\.over\(", False),
    ("right after the join", r"\.join\(|spark\.sql\(", False),
    ("right after limit()", r"\.limit\(", False),
    ("in place of coalesce(", r"^{name} = {name}\.coalesce\([^)]*\)$", True),
    ("in place of repartition(", r"^{name} = {name}\.repartition\([^)]*\)$", True),
    ("in place of the repartition by column", r"^{name} = {name}\.repartition\([^)]*\)$", True),
]


def pasted(cell: str, message: str, fix: str) -> str | None:
    """None if there is no code, or the cell has no such place."""
    if "Run this code, and then the cells that build the DataFrame again." in message:
        return f"{fix}\n{cell}"
    statements, name = re.split("; |\n", cell), fix.partition(" ")[0]
    for words, pattern, replaces in _PLACES if fix else ():
        for index, each in enumerate(statements):
            if words in message and re.search(pattern.format(name=name), each):
                statements[index] = fix if replaces else f"{each}\n{fix}"
                return "\n".join(statements)
    return None
