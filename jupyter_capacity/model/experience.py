"""What the cluster has shown one user that its figures do not."""

from msgspec import Struct

from jupyter_capacity.model.application import Application


class Experience(Struct, frozen=True):
    """Queues are named by their full paths."""

    denied_queues: frozenset[str] = frozenset()
    admitting_queues: frozenset[str] = frozenset()
    landings: tuple[tuple[str, str], ...] = ()
    """A name that a job was submitted with, and the queue that it was put in. Oldest first."""


NO_EXPERIENCE = Experience()


def experience_of(application: Application, submitted_to: str) -> Experience:
    """From a first look at it, before anyone has moved it."""
    if application.was_denied:
        return Experience(denied_queues=frozenset([application.queue]))
    # One that is rejected, or not yet placed, only repeats the name that it was given.
    is_placed = application.state in ("ACCEPTED", "RUNNING", "FINISHED")
    return Experience(landings=((submitted_to, application.queue),) * is_placed)
