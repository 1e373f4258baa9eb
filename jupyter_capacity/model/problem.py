"""What is wrong with an application that has been submitted. It is sent over HTTP as it is."""

from typing import Literal

from msgspec import Struct


class TaskSizes(Struct, frozen=True):
    """What a stage's tasks have read, smallest first."""

    unit: Literal["rows", "bytes"]
    done: tuple[int, ...]
    """Each finished task or, where there are many, evenly spaced ones."""
    running: tuple[int, ...]


class Problem(Struct, frozen=True):
    code: str
    message: str
    fix: str = ""
    """Python that mends it. A line that begins with a dot belongs on the session's builder."""
    url: str | None = None
    """The stage's page in Spark's UI."""
    job: int | None = None
    """The running Spark job that it holds up."""
    tasks: TaskSizes | None = None
