"""The layers of what a user pastes: a command, a script, a kernel.json, a Livy body or a step."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.commands.command import Command, find_command, read_command
from jupyter_capacity.spark.commands.documents import (
    json_document,
    read_document,
    read_in_arguments,
)
from jupyter_capacity.spark.commands.expansion import Script, Word
from jupyter_capacity.spark.commands.surroundings import (
    is_xml,
    logged_lists,
    other_format,
    pieces_of,
)
from jupyter_capacity.spark.layers.reading import (
    Files,
    Kernelspec,
    command_layers,
    kernel_layers,
    own_layer,
)
from jupyter_capacity.spark.layers.site import unread_site
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.settings import (
    EXTRA_OPTIONS,
    MASTER,
    PYSPARK_OPTIONS,
    PYSPARK_SHELL,
    SITE_VARIABLES,
)

MAX_COMMAND_CHARACTERS = 200_000

_VARIABLE = re.compile(r"\$(\w|\{\w+\})")
# A kernel's pick, which a command in one of its cells may refer to.
_KNOWN_VARIABLES = (EXTRA_OPTIONS, "KERNEL_QUEUE", "KERNEL_NODE_LABEL")


def pasted_layers(given: object, environment: Mapping[str, str], files: Files) -> Layers:
    """Reads text, or words that a shell has already split. Raises only `InvalidInput`."""
    words = [given] if isinstance(given, str) else given
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise InvalidInput(f"The command must be text, not {quoted(given)}.", field="command")
    if sum(map(len, words)) + len(words) - 1 > MAX_COMMAND_CHARACTERS:
        message = f"The command is longer than the limit of {MAX_COMMAND_CHARACTERS:,} characters."
        raise InvalidInput(message, field="command", code="too_large")
    if len(words) > 1:
        layers = _from_words(words, environment, files)
    else:
        pieces = pieces_of("".join(words).removeprefix("\ufeff"))
        layers = next(filter(None, (_from_text(each, environment, files) for each in pieces)), None)
    if layers is None:
        if name := other_format(" ".join(words)):
            raise _not_read(name)
        raise InvalidInput(
            "There is no spark-submit, pyspark or spark-shell command in this text, "
            "and it is not a kernel.json, a Livy body, an EMR step or a Dataproc job."
        )
    master = layers.text(MASTER) or "yarn"
    if not master.startswith("yarn"):
        message = f"The master is {quoted(master)}, but the command is judged as if on YARN."
        layers = layers.with_note("not_on_yarn", message)
    return replace(layers, is_spark=True)


def remote_layers(command: Command) -> Layers:
    return unread_site("they are on the machine that submits").under(own_layer(command, "code"))


def _not_read(name: str) -> InvalidInput:
    message = f"{name} is not read. Give its sizes as spark-submit's options instead."
    return InvalidInput(message, field="command")


def _from_words(
    texts: Sequence[str], environment: Mapping[str, str], files: Files
) -> Layers | None:
    # A script saved with CRLF leaves a carriage return on the last word of a line.
    words = [Word(text.rstrip("\r"), not _VARIABLE.search(text)) for text in texts]
    launcher = [Word("spark-submit")] if texts[0].startswith("-") else []
    if command := read_command(launcher + words, {}):
        return command_layers(command, "code", environment, files)
    command = read_in_arguments(words)
    return remote_layers(command) if command else None


def _from_text(text: str, environment: Mapping[str, str], files: Files) -> Layers | None:
    if is_xml(text):
        raise _not_read("XML, such as an Oozie action,")
    if (data := json_document(text)) is not None:
        if isinstance(data, dict) and "argv" in data:
            return _from_kernelspec(data, environment, files)
        command = read_document(data)
        return remote_layers(command) if command else None
    known = {name: environment[name] for name in _KNOWN_VARIABLES if name in environment}
    if command := find_command(Script(known), text):
        return command_layers(command, "code", environment, files)
    if command := next(filter(None, map(read_in_arguments, Script(known).commands(text))), None):
        return remote_layers(command)
    for words in logged_lists(text):
        if words[-2] == "-c" and (command := find_command(Script(known), words[-1])):
            return command_layers(command, "code", environment, files)
        if not words[0].startswith("-") and (layers := _from_words(words, environment, files)):
            return layers
    return None


def _from_kernelspec(
    spec: Mapping[str, Any], environment: Mapping[str, str], files: Files
) -> Layers:
    own = spec.get("env") if isinstance(spec.get("env"), dict) else {}
    own = {name: str(value) for name, value in (own or {}).items()}
    inherited = {name: text for name, text in environment.items() if name in SITE_VARIABLES}
    has_own_site = any(own[name] != inherited.get(name) for name in own.keys() & SITE_VARIABLES)
    elsewhere = replace(files, is_remote=True)
    if has_own_site and not files.may_read:
        own = {name: text for name, text in own.items() if name not in SITE_VARIABLES}
        site = unread_site("the kernelspec names a Spark of its own")
        return _checked(site.under(kernel_layers(own, Kernelspec.of(spec), elsewhere)), own)
    argv = [str(word) for word in spec["argv"]] if isinstance(spec["argv"], list) else []
    if PYSPARK_OPTIONS not in own and (command := read_command(list(map(Word, argv)), {})):
        return command_layers(command, "kernelspec", inherited | own, files)
    return _checked(kernel_layers(inherited | own, Kernelspec.of(spec), elsewhere), own)


def _checked(layers: Layers, variables: Mapping[str, str]) -> Layers:
    if PYSPARK_SHELL in variables.get(PYSPARK_OPTIONS, PYSPARK_SHELL):
        return layers
    message = (
        f"{PYSPARK_OPTIONS} must end in {PYSPARK_SHELL}. Without that word, Spark does not start "
        "in a kernel that has no pick."
    )
    return layers.with_note("missing_pyspark_shell", message)
