"""Hadoop's access lists: "user,user group,group", or * for everyone."""

from collections.abc import Iterable


def listed_users(access_lists: Iterable[str]) -> frozenset[str] | None:
    """Everyone whom the lists admit; None if anyone may be, since groups cannot be looked up."""
    names: set[str] = set()
    for text in access_lists:
        users, _, groups = text.partition(" ")
        names |= {name.strip() for name in users.split(",")}
        if groups.strip() or "*" in names:
            return None
    return frozenset(names - {""})
