"""Every place where we reach into PySpark. The session tests on Hadoop run each of them."""

from __future__ import annotations

import copy
import os
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, Callable, Collection, Iterator, Mapping

_STOPPING_SECONDS = 20
_SUBMIT_ARGUMENTS = "PYSPARK_SUBMIT_ARGS"

_building = threading.local()


class Submission:
    """A SparkContext that has merged its settings and is about to make its JVM side."""

    def __init__(self, context: Any, jconf: Any, stock: Callable[[Any, Any], Any]) -> None:
        self.context = context
        self._jvm = context._jvm
        self._jconf = jconf
        self._stock = stock

    @property
    def spark_version(self) -> str:
        """With a vendor's suffix, such as 3.5.0-amzn-1."""
        return str(self._companion("package").SPARK_VERSION())

    @property
    def account(self) -> str:
        """Whom Hadoop takes this process for."""
        self._jvm.org.apache.spark.deploy.SparkHadoopUtil.get()  # It sets up Hadoop's security.
        users = self._jvm.org.apache.hadoop.security.UserGroupInformation
        return str(users.getCurrentUser().getShortUserName())

    def settings(self, keys: Collection[str], filled_in: Collection[str]) -> dict[str, str]:
        """In those that are `filled_in`, Spark replaces `${env:NAME}` and the like here."""
        pairs = ((pair._1(), pair) for pair in self._jconf.getAll())
        return {
            key: self._jconf.getWithSubstitution(key).get() if key in filled_in else pair._2()
            for key, pair in pairs
            if key in keys
        }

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
        """Whether the application has been submitted."""
        with self._yarn_client() as client:
            tagged, account = client.getApplications(None, None, {tag}), self.account
            own = [each for each in tagged if each.getUser() == account]  # Anyone can copy a tag.
            for report in own:
                client.killApplication(report.getApplicationId(), "Withdrawn from its notebook.")
            return bool(own)

    def queue_access(self) -> dict[str, bool]:
        """Whether each queue admits the user. The right to administer one includes submitting."""
        with self._yarn_client() as client:
            listed = client.getQueueAclsInfo()
            return {each.getQueueName(): not each.getUserAcls().isEmpty() for each in listed}

    @contextmanager
    def _yarn_client(self) -> Iterator[Any]:
        """Spark's own client has the user's credentials, which the server may lack."""
        yarn = self._jvm.org.apache.hadoop.yarn
        configuration = self._jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(
            self._jconf
        )
        client = yarn.client.api.YarnClient.createYarnClient()
        client.init(yarn.conf.YarnConfiguration(configuration))
        client.start()
        try:
            yield client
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
        with suppress(Exception):
            if self.spark_version.startswith(("2.", "3.0.", "3.1.", "3.2.")):
                log4j = self._jvm.org.apache.log4j
                root = log4j.LogManager.getRootLogger()
                level, set_level = root.getLevel(), root.setLevel
            else:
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


def wrap_builders(session_class: Any, replaced: Callable[[Any], Collection[str]]) -> None:
    """`getOrCreate` lays the builder's options over the context's settings, for a new session and
    for one that runs. `spark.conf` would then give values that the context was not built with.

    So it works on a copy of the options, without those that are `replaced` in the active context.
    """
    stock = session_class.Builder.getOrCreate

    @wraps(stock)
    def get_or_create(self: Any) -> Any:
        builder = copy.copy(self)
        builder._options = dict(self._options)
        _building.options = builder._options
        context = sys.modules["pyspark"].SparkContext._active_spark_context
        drop_builder_options(replaced(context))
        try:
            return stock(builder)
        finally:
            _building.options = {}

    session_class.Builder.getOrCreate = get_or_create


def drop_builder_options(keys: Collection[str]) -> None:
    """For the rest of this thread's `getOrCreate`, if it is in one."""
    for key in keys:
        getattr(_building, "options", {}).pop(key, None)


def wrap_launches(context_class: Any, with_options: Callable[[str], str]) -> None:
    """Gives the JVM other PYSPARK_SUBMIT_ARGS than the user's code has left in the variable."""
    module: Any = sys.modules[context_class.__module__]
    stock = module.launch_gateway

    def launch_gateway(*arguments: Any, **keywords: Any) -> Any:
        theirs = os.environ.get(_SUBMIT_ARGUMENTS, "pyspark-shell")
        os.environ[_SUBMIT_ARGUMENTS] = with_options(theirs)
        try:
            return stock(*arguments, **keywords)
        finally:
            os.environ[_SUBMIT_ARGUMENTS] = theirs

    module.launch_gateway = launch_gateway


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
