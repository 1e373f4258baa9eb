"""The layers of a command, and those that a kernel's environment sets. This reads files."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Source
from jupyter_capacity.spark.commands.command import Command, read_options
from jupyter_capacity.spark.commands.expansion import Script, Word
from jupyter_capacity.spark.commands.partitions import fewest_partitions
from jupyter_capacity.spark.layers.references import with_references
from jupyter_capacity.spark.layers.site import (
    read_properties,
    read_site,
    unread_properties,
    unread_site,
)
from jupyter_capacity.spark.layers.stack import NO_LAYERS, Given, Layers
from jupyter_capacity.spark.request import Scalar
from jupyter_capacity.spark.settings import (
    DEPLOY_MODE,
    EXTRA_OPTIONS,
    LAUNCHER_OPTIONS,
    PYSPARK_OPTIONS,
    SITE_VARIABLES,
    TAGS,
    VARIABLE_SETTINGS,
)

# A gateway or a provisioner sets these later.
_SET_AT_LAUNCH = ("KERNEL_ID", "KERNEL_USERNAME", "KERNEL_LANGUAGE")
_RUNS_IPYKERNEL = re.compile(r"(?<![\w/])(ipykernel(_launcher)?|IPython\.kernel)\b")


@dataclass(frozen=True)
class Files:
    """Which of the files that a command names may be read."""

    may_read: bool = True
    directory: Path | None = None
    """Where the command would run, if that is known."""
    is_remote: bool = False
    """It runs on another machine, whose variables and account are not ours."""


@dataclass(frozen=True)
class Kernelspec:
    """What a kernelspec says about how its kernel reaches Spark."""

    variables: Collection[str] = ()
    """The names in its `env`."""
    command: str = ""
    language: str = ""

    @classmethod
    def of(cls, spec: Mapping[str, object]) -> "Kernelspec":
        env, argv = spec.get("env"), spec.get("argv")
        return cls(
            tuple(env) if isinstance(env, dict) else (),
            " ".join(map(str, argv)) if isinstance(argv, list) else "",
            str(spec.get("language") or "").lower(),
        )

    @property
    def runs_ipykernel(self) -> bool:
        """Directly, and not through spark-submit."""
        return bool(_RUNS_IPYKERNEL.search(self.command))

    @property
    def runs_sparkmagic(self) -> bool:
        return "sparkmagic" in self.command

    def launcher_variable(self, environment: Mapping[str, str]) -> str | None:
        """The variable that its launch script gives to spark-submit, if it has one."""
        builds_its_own = self.runs_ipykernel and PYSPARK_OPTIONS in self.variables
        if builds_its_own or not set(LAUNCHER_OPTIONS) & set(self.variables):
            return None
        return next(filter(environment.get, LAUNCHER_OPTIONS), LAUNCHER_OPTIONS[0])


def kernel_layers(environment: Mapping[str, str], spec: Kernelspec, files: Files) -> Layers:
    """`environment` is the kernel's, without a pick unless it already has one."""

    def source_of(name: str) -> Source:
        return "kernelspec" if name in spec.variables else "site"

    def is_unset(name: str) -> bool:
        return name not in _SET_AT_LAUNCH and (name.startswith("KERNEL_") or not files.is_remote)

    launcher = spec.launcher_variable(environment)
    name = launcher or PYSPARK_OPTIONS
    try:
        words = (
            _launcher_words(environment, launcher, is_unset)
            if launcher
            else [Word(each) for each in shlex.split(environment.get(name, ""))]
        )
        command = read_options(words)
    except (ValueError, InvalidInput) as error:
        message = f"{name} was not read: {str(error).rstrip('.')}."
        unread = Layers(is_spark=True, has_unread_options=True)
        return unread.with_note("options_not_read", message)
    if launcher and spec.language in ("scala", "r", "sql"):
        command.python = False
    layers = command_layers(command, source_of(name), environment, files, source_of)
    if layers.is_spark or words or layers.has_unread_defaults:
        layers = replace(layers, is_spark=True)
        builds_its_own = spec.runs_ipykernel or PYSPARK_OPTIONS in spec.variables
        if builds_its_own and not launcher and DEPLOY_MODE not in layers.given:
            # A session that is built in the kernel has its driver there, whatever the pick says.
            return layers.with_settings({DEPLOY_MODE: "client"}, "default")
    return layers


def command_layers(
    command: Command,
    source: Source,
    environment: Mapping[str, str],
    files: Files,
    source_of: Callable[[str], Source] = lambda _: "site",
) -> Layers:
    """In Spark's order: variables, the site's files, the command's files and its options."""
    given = {
        key: Given(environment[name], source_of(name), spelled=name)
        for name, key in VARIABLE_SETTINGS.items()
        if environment.get(name)
    } | {
        VARIABLE_SETTINGS[name]: Given(word.text, source, word.literal, name)
        for name, word in command.variables.items()
        if name in VARIABLE_SETTINGS
    }
    variables = {
        name: word.text if word.literal else None for name, word in command.variables.items()
    }
    layers = Layers(given, variables=variables).under(_site(command, environment, files))
    for name in filter(None, (command.properties_file, *command.extra_properties_files)):
        layers = layers.under(_properties(name, source, files))
    if layers.has_unread_options or command.has_unread_options:
        # What was not read may replace these, so they are no ground for a refusal.
        kept = {k: each for k, each in layers.given.items() if each.source != "site" or k == TAGS}
        layers = replace(layers, given=kept)
    # A paste must not be a way to read the server's variables, which may hold credentials.
    trusted: tuple[Source, ...] = ("site", source) if files.may_read else ("site",)
    layers = layers.under(own_layer(command, source))
    return with_references(layers, environment, () if files.is_remote else trusted)


def own_layer(command: Command, source: Source) -> Layers:
    given = {
        key: Given(word.text, source, word.literal, command.spelled.get(key, ""))
        for key, word in command.settings.items()
    }
    fields: dict[str, Scalar] = {} if command.python is None else {"python": command.python}
    if found := fewest_partitions({}, [word.text for word in command.arguments]):
        fields["data_partitions"], fields["data_partitions_setting"] = found
    own = Layers(given, fields=fields, notes=tuple(command.notes), user=command.user)
    return NO_LAYERS.under(replace(own, has_unread_options=command.has_unread_options))


def _launcher_words(
    environment: Mapping[str, str], name: str, is_unset: Callable[[str], bool]
) -> list[Word]:
    """The launch script gives the variable to `eval`. The pick will replace the queue."""
    script = Script({"KERNEL_QUEUE": "default", **environment}, is_unset)
    text = f"spark-submit {environment.get(name, '')} {environment.get(EXTRA_OPTIONS, '')}"
    return next(script.commands(text.replace("\n", " ")))[1:]


def _site(command: Command, environment: Mapping[str, str], files: Files) -> Layers:
    environment = dict(environment)
    for name in SITE_VARIABLES:
        if (word := command.variables.get(name)) and word.text != environment.get(name):
            if not (word.literal and files.may_read):
                return unread_site(f"the command sets a {name} of its own")
            environment[name] = word.text
    return read_site(environment, with_defaults=command.loads_defaults)


def _properties(name: Word, source: Source, files: Files) -> Layers:
    if not name.literal:
        return unread_properties(name.text, "its name was not expanded")
    if not files.may_read:
        return unread_properties(name.text, "the server opens no file that a paste names")
    if not (files.directory or Path(name.text).is_absolute()):
        return unread_properties(name.text, "its path is relative to the notebook")
    return read_properties(Path(files.directory or "", name.text), source)
