"""Every place where we reach into PySpark. The session tests on Hadoop run each of them."""

from __future__ import annotations

import sys
import time
from contextlib import contextmanager, suppress
from typing import Any, Callable, Collection, Iterator, Mapping

_STOPPING_SECONDS = 20


class Submission:
    """A SparkContext that has merged its settings and is about to make its JVM side."""

    def __init__(self, context: Any, jconf: Any, stock: Callable[[Any, Any], Any]) -> None:
        self.context = context
        self._jvm = context._jvm
        self._jconf = jconf
        self._stock = stock

    @property
    def spark_version(self) -> str:
        return str(getattr(sys.modules["pyspark"], "__version__", ""))

    def settings(self, keys: Collection[str]) -> dict[str, str]:
        pairs = ((pair._1(), pair) for pair in self._jconf.getAll())
        return {key: pair._2() for key, pair in pairs if key in keys}

    def changed(self, changes: Mapping[str, str | None]) -> Any:
        """A copy, since the original may be the user's own SparkConf."""
        jconf = self._jconf.clone()
        for key, value in changes.items():
            jconf.remove(key) if value is None else jconf.set(key, value)
        return jconf

    def submit(self, jconf: Any = None) -> Any:
        """Blocks until the application runs, and then up to 30 seconds for its executors."""
        return self._stock(self.context, jconf or self._jconf)

    def kill(self, tag: str) -> bool:
        """Whether the application has been submitted. Spark's own client has the user's
        credentials, which the server may lack."""
        hadoop = self._jvm.org.apache.hadoop
        configuration = self._jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(
            self._jconf
        )
        client = hadoop.yarn.client.api.YarnClient.createYarnClient()
        client.init(hadoop.yarn.conf.YarnConfiguration(configuration))
        client.start()
        try:
            user = hadoop.security.UserGroupInformation.getCurrentUser().getShortUserName()
            # Anyone can copy a tag.
            own = [
                each for each in client.getApplications(None, None, {tag}) if each.getUser() == user
            ]
            for report in own:
                client.killApplication(report.getApplicationId(), "Withdrawn from its notebook.")
            return bool(own)
        finally:
            client.stop()

    @property
    def is_alive(self) -> bool:
        """Whether the JVM has a context, finished or not."""
        return self._companion("SparkEnv").get() is not None

    def wait_until_stopped(self) -> None:
        """A context stops in a thread of its own, and would take the next one's state with it."""
        give_up_at = time.monotonic() + _STOPPING_SECONDS
        while self.is_alive and time.monotonic() < give_up_at:
            time.sleep(0.1)
        # Or the next one warns, with a Java trace, that this one is still being constructed.
        with suppress(Exception):
            self._companion("SparkContext").setActiveContext(None)

    def _companion(self, name: str) -> Any:
        """Py4J cannot inspect some of Spark 4's classes, only their companion objects."""
        return getattr(getattr(self._jvm.org.apache.spark, f"{name}$"), "MODULE$")

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Spark logs a withdrawal as a crash, with several pages of Java traces."""
        set_level = level = None
        with suppress(Exception):  # Before Spark 3.3 there is no Log4j 2.
            log4j = self._jvm.org.apache.logging.log4j
            level = log4j.LogManager.getRootLogger().getLevel()
            set_level = log4j.core.config.Configurator.setRootLevel
            set_level(log4j.Level.OFF)
        try:
            yield
        finally:
            if set_level and level:
                set_level(level)


def wrap_submissions(context_class: Any, build: Callable[[Submission], Any]) -> None:
    """`_initialize_context` runs after Spark has merged every layer, and before it submits.
    PySpark has no public hook, and a listener is told only once the application runs."""
    stock = context_class._initialize_context

    def _initialize_context(self: Any, jconf: Any) -> Any:
        return build(Submission(self, jconf, stock))

    context_class._initialize_context = _initialize_context


def jobs_and_threads() -> tuple[list[int], list[str]]:
    """The ids of the active context's running jobs, and the names of its JVM's threads."""
    context = sys.modules["pyspark"].SparkContext._active_spark_context
    jobs = context.statusTracker().getActiveJobsIds()
    threads = context._jvm.Thread.getAllStackTraces().keySet().toArray()
    return jobs, [each.getName() for each in threads]


def stop(context: Any) -> None:
    """Through its SparkSession if it has one, so that `getOrCreate` builds a new one."""
    session = sys.modules["pyspark.sql"].SparkSession._instantiatedSession
    (session if session and session.sparkContext is context else context).stop()
