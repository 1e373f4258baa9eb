"""A failed application's diagnostics, as one plain sentence."""

import pytest

from jupyter_capacity.clusters.yarn.failure_causes import why_it_failed

TRACE = "\n\tat org.apache.spark.Job.run(Job.scala:12)\n\t... 14 more\n"
TIMEOUT = "java.util.concurrent.TimeoutException: Futures timed out after [300 seconds]"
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
        (f"{DRIVER}-1000\nmain : run as user is ana\nUser ana not found", "failed", "account ana"),
        (
            f"{DRIVER}-1000\nRequested user ana is not whitelisted and has id 501",
            "failed",
            "refuse the account ana (min.user.id",
        ),
        (
            f"{DRIVER}-1000\nCan't create directory /d/usercache/ana/appcache/a - Permission denied"
            "\njava.io.FileNotFoundException: File file:/d/usercache/ana/appcache/a does not exist",
            "failed",
            "cannot write to your folder /d/usercache/ana ",
        ),
        (
            f"{DRIVER}-1000\nFailing this attempt.Diagnostics: [2026-01-05 10:00:00.000]No dirs."
            "\nFor more detailed output, check the page\n. Failing the application.",
            "failed",
            "failed. YARN says: No dirs.",
        ),
        (
            f"{DRIVER}-103\nContainer is running beyond virtual memory limits.",
            "killed_for_memory",
            "limit on virtual memory",
        ),
        (
            "User class threw exception: Job aborted: Lost task 1.3 in stage 2.0 (TID 9, executor "
            "4): java.lang.OutOfMemoryError: Java heap space",
            "killed_for_memory",
            "Raise spark.executor.memory.",
        ),
        (
            f"{TIMEOUT}\n\tat a.BroadcastExchangeExec.doExecuteBroadcast(B.scala:1)",
            "failed",
            "broadcast",
        ),
        (f"{TIMEOUT}\n\tat a.ApplicationMaster.runDriver(A.scala:1)", "failed", "am.waitTime"),
        (TIMEOUT + TRACE, "failed", "The root cause is TimeoutException: Futures timed out"),
        ("User ana cannot submit applications to queue root.etl", "failed", "does not admit"),
        ("Unauthorized request to start container. \nThis token is expired.", "failed", "clocks"),
        (
            f"a.HiveException: No metastore at db://ana:hunter2@db/?password=hunter2{TRACE}"
            "Caused by: java.net.ConnectException: Connection refused",
            "failed",
            "No metastore at db://ana:***@db/?password=***. The root cause is ConnectException",
        ),
        (f"Something new{TRACE * 10_000}", "failed", "YARN says: Something new"),
    ],
    ids=lambda value: value[:20],
)
def test_the_cause_comes_without_a_java_trace(diagnostics, code, says):
    problem = why_it_failed(diagnostics)
    assert (problem.code, says in problem.message) == (code, True), problem
    assert "Job.scala" not in problem.message
