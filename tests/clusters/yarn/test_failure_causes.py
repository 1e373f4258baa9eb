"""A failed application's diagnostics, as one plain sentence."""

import pytest

from jupyter_capacity.clusters.yarn.failure_causes import why_it_failed

TRACE = "\n\tat org.apache.spark.Job.run(Job.scala:12)\n\t... 14 more\n"
DRIVER = "Application failed 1 times due to AM Container for appattempt_1_1 exited with  exitCode: "


@pytest.mark.parametrize(
    ("diagnostics", "code", "says"),
    [
        ("Max number of executor failures (3) reached", "failed", "after losing 3 executors"),
        (
            f"{DRIVER}-1000\njava.io.FileNotFoundException: File does not exist: /e.zip{TRACE}",
            "failed",
            "A file that it needs, /e.zip, does not exist",
        ),
        (
            f"User class threw exception: org.apache.spark.SparkException: Job aborted.{TRACE}"
            f"Caused by: java.sql.SQLException: No suitable {{driver}}{TRACE}",
            "failed",
            "The root cause is SQLException: No suitable {driver}",
        ),
        (
            f"org.apache.spark.SparkException: Failed to connect to driver!{TRACE}",
            "failed",
            "could not connect back to this kernel",
        ),
        (
            f"{DRIVER}127\nLast 4096 bytes of stderr :\nbash: java: command not found\n\n\n"
            "For more detailed output, check the application tracking page",
            "failed",
            "exit status 127. The last thing that it wrote is: bash: java: command not found",
        ),
        (
            f"User class threw exception: java.lang.OutOfMemoryError: Java heap space{TRACE}",
            "killed_for_memory",
            "Raise spark.driver.memory ",
        ),
        (f"Something new{TRACE * 10_000}", "failed", "YARN says: Something new"),
    ],
    ids=lambda value: value[:20],
)
def test_the_cause_comes_without_a_java_trace(diagnostics, code, says):
    problem = why_it_failed(diagnostics)
    assert (problem.code, says in problem.message) == (code, True), problem
    assert "Job.scala" not in problem.message
