"""Which of a policy's globs match a queue, without trying each of them on each queue."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate

_PIECE_LENGTH = 3
# From the first [ on, a glob's text is not surely literal.
_WILDCARDS = re.compile(r"[*?]|\[.*", re.DOTALL)


def matches_partition(glob: str, partition: str) -> bool:
    # The picker calls the nameless partition "default", so that is what people write.
    return fnmatchcase(partition, glob) or (partition == "" and glob == "default")


class QueueGlobs:
    """Files each glob under its rarest piece of plain text, which a matching name must hold."""

    def __init__(self, globs: Iterable[str]) -> None:
        pieces = {
            glob: {piece for text in _WILDCARDS.split(glob) for piece in _pieces(text)}
            for glob in globs
        }
        uses = Counter(piece for own in pieces.values() for piece in own)
        uses.update(dict.fromkeys(_pieces("root."), len(pieces)))
        self._by_piece: dict[str, list[_Glob]] = {"": []}
        for glob, own in pieces.items():
            rarest = min(sorted(own), key=uses.__getitem__, default="")
            self._by_piece.setdefault(rarest, []).append(_Glob(glob))

    def matching(self, queue: str) -> frozenset[str]:
        """A queue goes by its full path, that path without `root.`, and its short name."""
        path = queue.removeprefix("root.")
        names = path, path.rpartition(".")[2], f"root.{path}"
        return frozenset(
            glob.text
            for piece in self._by_piece.keys() & ["", *_pieces(names[2])]
            for glob in self._by_piece[piece]
            if any(map(glob.match, names if glob.is_path else names[:2]))
        )


class _Glob:
    def __init__(self, text: str) -> None:
        self.text = text
        self.match = re.compile(translate(text)).match
        # Only a glob that looks like a path gets the full one, or "r*" would match every queue.
        self.is_path = "." in text or text.startswith("root")


def _pieces(text: str) -> list[str]:
    return [text[at : at + _PIECE_LENGTH] for at in range(len(text) - _PIECE_LENGTH + 1)]
