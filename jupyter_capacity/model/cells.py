"""How a cell has ended inside a call to Spark. The kernel shares its clock with Spark's driver."""

from typing import Annotated

from msgspec import Meta, Struct


class Interruption(Struct, frozen=True, tag=True):
    began_at: float
    at: float
    waiting_threads: int
    """The kernel's other threads that were waiting for Spark then."""


class MemoryFailure(Struct, frozen=True, tag=True):
    """Whose memory it was is still to be found out."""

    application: str
    at: float
    error: Annotated[str, Meta(max_length=100_000)]
    """Spark's text. Empty for a MemoryError in the kernel's own Python."""
    heap_mib: Annotated[int, Meta(gt=0, lt=2**40)]
    """As the JVM has it, whatever spark.driver.memory was set to after its start."""
