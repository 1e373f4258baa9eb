"""Hadoop's access lists: "user,user group,group", or * for everyone."""

from collections.abc import Iterable

from jupyter_capacity.model.snapshot import Submitters

NOBODY = Submitters()


def admitted_by(
    access_lists: Iterable[str], inherited: Submitters | None = NOBODY
) -> Submitters | None:
    """Everyone whom the lists admit, beside the `inherited`; None if that is anyone."""
    if inherited is None:
        return None
    users, groups = set(inherited.users), set(inherited.groups)
    for text in access_lists:
        if text.strip() == "*":
            return None
        for names, part in zip((users, groups), text.split(" ", 1), strict=False):
            names.update(filter(None, map(str.strip, part.split(","))))
    return None if "*" in users | groups else Submitters(frozenset(users), frozenset(groups))
