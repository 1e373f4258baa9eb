"""`check_job` and `wait_for_room`."""

import math
import os
import shlex
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import msgspec

from jupyter_capacity.admission.interface import Caller, Inquiry, NotAdmitted, for_program
from jupyter_capacity.kernel.hook.pick import under
from jupyter_capacity.kernel.sent_source import installed_channel
from jupyter_capacity.kernel.starts import Start
from jupyter_capacity.kernel.verdicts import JobVerdict, Refused
from jupyter_capacity.model.errors import CapacityError, Conflict, InvalidInput
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.spark.commands.command import read_options
from jupyter_capacity.spark.commands.expansion import Word
from jupyter_capacity.spark.layers.job import Job, job_of, with_queue
from jupyter_capacity.spark.layers.pasted import pasted_layers
from jupyter_capacity.spark.layers.reading import Files, own_layer
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.request import parse_size
from jupyter_capacity.spark.settings import EXTRA_OPTIONS, PYSPARK_OPTIONS, PYSPARK_SHELL

_PATIENCE_SECONDS = 30


def check_job(job: Any = None, **fields: Any) -> JobVerdict:
    """Whether a Spark job would start now. Nothing is submitted or reserved.

    `job` is a `SparkSession.Builder`, a `SparkConf`, a mapping of Spark settings or a command's
    text. `fields` are request fields, such as `queue` or `executors`, and beat what `job` says.
    The site's defaults and the kernel's pick count below both. Bad input raises `ValueError`.
    """
    return _ask(job, fields, waits=False)


def wait_for_room(
    job: Any = None, *, timeout_seconds: float | None = None, **fields: Any
) -> JobVerdict:
    """Waits in line until the job would start, and returns that verdict.

    It takes what `check_job` takes. It raises `Refused` when waiting cannot help, or when the
    policy still refuses the job after `timeout_seconds`.
    """
    if timeout_seconds is not None and not (
        isinstance(timeout_seconds, Real) and timeout_seconds >= 0
    ):
        raise ValueError(f"timeout_seconds must be 0 or more, not {timeout_seconds!r}.")
    limit = None if timeout_seconds in (None, math.inf) else float(timeout_seconds or 0)
    verdict = _ask(job, fields, waits=True, timeout_seconds=limit)
    if not verdict.allowed:
        raise Refused(verdict)
    return verdict


def _ask(
    given: object, fields: dict[str, Any], *, waits: bool, timeout_seconds: float | None = None
) -> JobVerdict:
    try:
        layers = _layers(given)
        job = with_queue(job_of(layers, parse_size(fields)), layers, "Pass queue=")
        user = Start("", os.environ).account_for(layers)
        if channel := installed_channel():
            question = {"job": msgspec.to_builtins(job), "waits": waits, "timeout": timeout_seconds}
            verdict = _ask_server(channel, question | {"user": user})
        else:
            verdict = msgspec.to_builtins(_ask_cluster(job, user, waits, timeout_seconds))
    except InvalidInput as error:
        raise ValueError(error.message) from None
    except CapacityError as error:
        raise RuntimeError(error.message) from None
    return msgspec.convert(verdict, JobVerdict)


def _layers(job: Any) -> Layers:
    if isinstance(job, str):
        return _over_the_pick(pasted_layers(job, os.environ, Files(directory=Path.cwd())))
    variables = dict(os.environ)
    if (channel := installed_channel()) and (pick := channel.setup["pick"]):
        variables[PYSPARK_OPTIONS] = under(variables.get(PYSPARK_OPTIONS, PYSPARK_SHELL), pick)
    layers = Start("", variables).layers(Path.cwd())
    if job is None:
        return layers
    # A builder has no public way to read its settings back.
    settings: Any = job.getAll() if hasattr(job, "getAll") else getattr(job, "_options", job)
    if not (isinstance(settings, Mapping) or hasattr(job, "getAll")):
        raise InvalidInput(
            "job must be a SparkSession.Builder, a SparkConf, a mapping of Spark settings or a "
            f"command's text, not {type(job).__name__}."
        )
    texts = {
        str(key): str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in dict(settings).items()
        if value is not None
    }
    if texts and not any(key.startswith("spark.") for key in texts):
        raise InvalidInput("job must hold Spark's settings. Give request fields as keywords.")
    return layers.with_settings(texts, "code")


def _over_the_pick(command: Layers) -> Layers:
    try:
        words = shlex.split(os.environ.get(EXTRA_OPTIONS, ""))
    except ValueError as error:
        raise InvalidInput(f"{EXTRA_OPTIONS} cannot be read: {error}.") from None
    pick = own_layer(read_options([Word(each) for each in words]), "pick")
    own = {key: given for key, given in command.given.items() if given.source != "site"}
    return replace(command, given={**command.given, **pick.given, **own})


def _ask_server(channel: Any, question: dict[str, Any]) -> Any:
    try:
        answer = channel.ask("job", question, _PATIENCE_SECONDS, may_last=True)
    except channel.NoAnswer:
        message = "The Jupyter server did not answer. Behind a gateway, keep the notebook open."
        raise Conflict("no_answer", message) from None
    if "error" in answer:
        raise Conflict("not_answered", answer["error"])
    return answer


def _ask_cluster(job: Job, user: str | None, waits: bool, timeout_seconds: float | None) -> Verdict:
    # Imported here because a kernel that has a server needs none of it.
    from anyio.from_thread import start_blocking_portal

    from jupyter_capacity.hub.standalone import open_admissions

    caller = Caller("", user)
    # In a thread, because a kernel that papermill runs already has an event loop in this one.
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(open_admissions()) as admissions,
    ):
        if not waits:
            return portal.call(admissions.verdict, caller, Inquiry(job))
        try:
            inquiry = for_program(Inquiry(job), timeout_seconds)
            return portal.call(admissions.admit, caller, inquiry).verdict
        except NotAdmitted as refusal:
            return refusal.verdict
