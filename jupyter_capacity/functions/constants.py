"""The names that the server, the kernel and the target share.

The server imports this at start-up, so it must not import the rest of the check.
"""

from typing import Literal

TIMEOUT_SECONDS = 30
OWN_ENVIRONMENT = "kernel"
EXECUTORS = "the Spark session's executors"
"""The `environment` of a report whose verdict is Spark's own."""
SERIALIZER_MODULES = {
    "cloudpickle": "cloudpickle",
    "pyspark": "pyspark.cloudpickle",
    "dill": "dill",
    "ray": "ray.cloudpickle",
}

Stage = Literal["dump", "load", "call", "ok"]
CallEnding = Literal["finished", "stopped", "failed", "unfit"]
Way = Literal[
    "row",
    "value",
    "columns",
    "table",
    "pairs",
    "pairs by key",
    "partition",
    "series",
    "series iterator",
    "frame",
    "frames",
]
"""How an engine calls a function."""
Form = Literal[
    "pickle",
    "row",
    "value",
    "arrow value",
    "series",
    "scalar",
    "frame",
    "arrow array",
    "arrow table",
]
"""What Spark does with a result."""

BATCHED = ("series", "series iterator", "frame", "frames")
CHOICES = ("row", "columns", "partition", "series", "frame", "frames")
"""The ways that a user can ask for. A UDF or a cell shows the others."""

TAKES_NO_KEYWORD = "wrapper() got an unexpected keyword argument"
"""How a UDF of Spark 3 refuses a column that is given by keyword."""
USE_FILE = "<use>"
"""The file name under which a part of a cell is compiled again."""
