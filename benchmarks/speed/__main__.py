"""python -m benchmarks.speed [PART ...]

Prints a Markdown table, and exits with 1 if a target is missed. Needs Linux, for peak memory.
"""

import argparse
import sys

from benchmarks.speed.reading import reading
from benchmarks.speed.rig import print_heading, print_row
from benchmarks.speed.scale import scale
from benchmarks.speed.serving import growth, picker, starts, tabs
from benchmarks.speed.startup import startup

PARTS = {part.__name__: part for part in (reading, startup, starts, tabs, scale, growth, picker)}


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure speed and memory against the targets.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - PARTS.keys():
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    print_heading()
    met = [print_row(row) for name in names for row in PARTS[name]()]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
