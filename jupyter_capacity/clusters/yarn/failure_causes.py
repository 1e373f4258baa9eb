"""The plain cause in the diagnostics of a failed application, which are mostly Java traces."""

import re

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.spark.diagnosis.losses import HEAP_RAN_OUT, KILLED_BY_YARN

_QUOTED_CHARACTERS = 300
_READ_CHARACTERS = 64 * 1024

_LOGS = "Its log has more: follow the application's link."
# The first match wins. Each pattern's groups fill its sentence.
_CAUSES = {
    r"Max number of executor failures \((\d{1,9})\) reached": (
        f"Spark gave up after losing {{}} executors. {_LOGS}"
    ),
    r"(?:NS|DS|Disk)QuotaExceededException": "A storage quota is used up. Delete some files.",
    r"No space left on device": "A node's disk is full. Tell the cluster's administrator.",
    r"(?i)token .{0,500}(?:is expired|has expired|can't be found in cache)": (
        "Its credentials have expired. Log in again with kinit, and start a new session."
    ),
    r"FileNotFoundException: File (?:does not exist: )?(\S{1,200})": (
        "A file that it needs, {}, does not exist on the cluster."
    ),
    r"Could not find or load main class (\S{1,200})": (
        "The nodes lack the class {}. Check spark.yarn.jars and spark.yarn.archive."
    ),
    r'Cannot run program "([^"\n]{1,200})"': (
        "The nodes cannot run {}. Check that it is installed there, or shipped with the job."
    ),
    r"Failed to connect to driver": (
        "The cluster could not connect back to this kernel. Check spark.driver.host and any "
        "firewall between them."
    ),
    r"Futures? timed out after": "Its driver did not build a Spark session in time.",
    r"released on a \*lost\* node": "The node that ran its driver was lost. Try again.",
    r"User application exited with (?:status )?(\d{1,3})": (
        f"Its program ended with exit status {{}}. {_LOGS}"
    ),
}
_EXCEPTION = re.compile(r"\b(?:[a-z]\w{0,50}\.){1,12}([A-Z]\w{0,80}(?:Exception|Error)): (.+)")
_FRAME = re.compile(r"^\s*(?:at \S+\(.*\)|\.\.\. \d+ more).*$", re.MULTILINE)
_EXIT_STATUS = re.compile(r"AM Container for \S+ exited with +exitCode: (-?\d{1,9})")
_STDERR = re.compile(r"Last \d+ bytes of stderr :\n(.*?)(?:\nFor more detailed|\Z)", re.DOTALL)


def why_it_failed(diagnostics: str) -> Problem:
    text = diagnostics[:_READ_CHARACTERS]
    is_driver = "AM Container" in text or "User class threw" in text
    if KILLED_BY_YARN.search(text):
        return Problem(
            "killed_for_memory",
            "The application failed because YARN killed one of its containers for using more "
            f"memory than was asked for. Raise {_setting('memoryOverhead', is_driver)}.",
        )
    if HEAP_RAN_OUT.search(text):
        return Problem(
            "killed_for_memory",
            "The application failed because a heap ran out (OutOfMemoryError). "
            f"Raise {_setting('memory', is_driver)}.",
        )
    return Problem("failed", f"The application failed. {_cause(text)}")


def quote(diagnostics: str) -> str:
    text = _short(_FRAME.sub("", diagnostics[:_READ_CHARACTERS]))
    return f"YARN says: {text}" if text else "YARN gives no reason."


def _setting(name: str, is_driver: bool) -> str:
    if is_driver:
        return f"spark.driver.{name} (in client mode, spark.yarn.am.{name})"
    return f"spark.executor.{name}"


def _cause(text: str) -> str:
    for pattern, sentence in _CAUSES.items():
        if found := re.search(pattern, text):
            return sentence.format(*found.groups())
    if exceptions := _EXCEPTION.findall(text):
        name, message = exceptions[-1]
        return f"The root cause is {name}: {_short(message)}"
    if status := _EXIT_STATUS.search(text):
        printed = _STDERR.search(text)
        lines = _FRAME.sub("", printed[1] if printed else "").strip().splitlines()
        last = f"The last thing that it wrote is: {_short(lines[-1])}" if lines else _LOGS
        return f"Its driver ended with exit status {status[1]}. {last}"
    return quote(text)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return f"{text[:_QUOTED_CHARACTERS]}..." if len(text) > _QUOTED_CHARACTERS else text
