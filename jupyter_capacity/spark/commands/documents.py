"""Jobs that are written as data: a Livy body, sparkmagic's settings or an EMR step."""

import json
import re
from collections.abc import Mapping
from typing import Any

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.spark.commands.command import Command, read_command, read_options
from jupyter_capacity.spark.commands.dataproc import read_dataproc_job
from jupyter_capacity.spark.commands.expansion import Word
from jupyter_capacity.spark.settings import DEPLOY_MODE, FIELD_SETTINGS

LIVY_SETTINGS = {
    "queue": FIELD_SETTINGS["queue"],
    "numExecutors": FIELD_SETTINGS["executors"],
    "executorMemory": FIELD_SETTINGS["executor_memory"],
    "executorCores": FIELD_SETTINGS["executor_cores"],
    "driverMemory": FIELD_SETTINGS["driver_memory"],
    "driverCores": FIELD_SETTINGS["driver_cores"],
}
SPARKMAGIC_KEYS = ("session_configs_defaults", "session_configs")
"""The second is merged over the first."""

_LIVY_KEYS = {*LIVY_SETTINGS, "conf", "kind", "file"}
_JSON_DOCUMENT = re.compile(r"""\s*(%%(?:configure|spark config)[^{]*)?(\{\s*["}]|\[\s*\{)""")
_STEP_ARGUMENTS = re.compile(r"\bArgs=(?:\[(.*?)\](?=,[A-Z]\w+=|\s*$)|(.*?)(?=,[A-Z]\w+=|$))")
_STEP_ARGUMENT = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""")


def json_document(text: str) -> Any:
    """None unless `text` is JSON, perhaps below a `%%configure` line."""
    if not (start := _JSON_DOCUMENT.match(text)):
        return None
    try:
        return json.loads(text[start.start(2) :])
    except RecursionError:
        raise InvalidInput("The JSON is nested too deeply.", field="command") from None
    except ValueError as error:
        raise InvalidInput(f"This is not valid JSON: {error}.", field="command") from None


def read_document(data: Any, *, is_literal: bool = True) -> Command | None:
    """`is_literal` is False where a shell would still put values into the JSON."""
    if isinstance(data, dict):
        if data.keys() & SPARKMAGIC_KEYS:
            return livy_command(sparkmagic_body(data))
        if not data or data.keys() & _LIVY_KEYS:
            return livy_command(data, is_literal=is_literal)
        data = data.get("Steps", [data])
    for step in data if isinstance(data, list) else ():
        if isinstance(step, dict):
            arguments = _mapping(step.get("HadoopJarStep", step)).get("Args")
            words = [_word(each, is_literal) for each in _list(arguments)]
            if command := _step(words, is_spark=str(step.get("Type")).lower() == "spark"):
                return command
    return None


def read_in_arguments(words: list[Word]) -> Command | None:
    """A job given to `gcloud` or `aws emr`, or a body given to a program such as `curl`."""
    if command := read_dataproc_job(words):
        return command
    for word in words:
        text = word.text.removeprefix("--steps=")
        if _JSON_DOCUMENT.match(text):
            try:
                data = json_document(text)
            except InvalidInput:
                continue
            command = read_document(data, is_literal=word.literal) if data else None
        elif found := _STEP_ARGUMENTS.search(text[:10_000].replace("\n", " ")):
            texts = ["".join(each) for each in _STEP_ARGUMENT.findall(found[1] or found[2] or "")]
            arguments = [_word(each.strip(), word.literal) for each in texts]
            command = _step(arguments, is_spark="type=spark" in text.lower())
        else:
            continue
        if command:
            return command
    return None


def sparkmagic_body(configuration: Mapping[str, Any]) -> dict[str, Any]:
    """What sparkmagic sends to Livy, until a `%%configure` replaces `session_configs`."""
    defaults, own = (_mapping(configuration.get(key)) for key in SPARKMAGIC_KEYS)
    return defaults | own | {"conf": _mapping(defaults.get("conf")) | _mapping(own.get("conf"))}


def livy_command(body: Mapping[str, Any], *, is_literal: bool = True) -> Command:
    command = Command()
    for key, value in _mapping(body.get("conf")).items():
        command.settings[key] = _word(value, is_literal)
    for name, key in LIVY_SETTINGS.items():
        if body.get(name) is not None:
            command.settings[key], command.spelled[key] = _word(body[name], is_literal), name
    if DEPLOY_MODE not in command.settings:
        command.settings[DEPLOY_MODE] = Word("cluster")
        message = "Livy's own settings choose the deploy mode. It is judged in cluster mode."
        command.notes.append(Advice("deploy_mode_assumed", message))
    if isinstance(file := body.get("file"), str):
        command.python = file.lower().endswith(".py")
    elif body.get("kind") in ("spark", "sparkr", "sql"):
        command.python = False
    command.arguments = [_word(each, is_literal) for each in _list(body.get("args"))]
    command.user = user if isinstance(user := body.get("proxyUser"), str) else None
    return command


def _step(arguments: list[Word], *, is_spark: bool) -> Command | None:
    """A step of type Spark has spark-submit's options; command-runner has a whole command."""
    return read_options(arguments) if is_spark else read_command(arguments, {})


def _word(value: object, is_literal: bool) -> Word:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return Word(text, is_literal or not re.search("[$`]", text))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
