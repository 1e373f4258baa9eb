"""The YARN tags by which a kernel's applications are found."""

# YARN rejects an application with more, unless the site has raised its limit.
MAX_TAGS = 10


def detached_tag(tag: str) -> str:
    """Marks an application that a kernel submits but does not drive, so that it is never ended."""
    return f"{tag}-detached"


def session_prefix(tag: str) -> str:
    """Begins the tag of each session that is built in the kernel."""
    return f"{tag}-session-"


def has_room(theirs: str, ours: list[str]) -> bool:
    return len({each for each in theirs.split(",") if each}) + len(ours) <= MAX_TAGS
