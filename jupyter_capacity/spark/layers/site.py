"""A site's files: spark-env.sh, spark-defaults.conf and other properties files. This blocks."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import javaproperties

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Source
from jupyter_capacity.model.wording import listing, quoted
from jupyter_capacity.spark.commands.expansion import Script
from jupyter_capacity.spark.layers.stack import NO_LAYERS, Given, Layers
from jupyter_capacity.spark.settings import READ_SETTINGS, VARIABLE_SETTINGS

MAX_FILE_BYTES = 1024 * 1024
_EMR = re.compile(r"^spark\.(\w+\.)?emr\.|com\.amazon(aws|\.ws)\.emr\.|/usr/share/aws/emr/")
_OWN_FOLDER = re.compile(r'\$\(dirname "?\$\{?BASH_SOURCE(\[0\])?\}?"?\)')
_BYTE_ORDER_MARK = "\ufeff"


def configuration_directory(environment: Mapping[str, str]) -> Path | None:
    if directory := environment.get("SPARK_CONF_DIR"):
        return Path(directory)
    return Path(home, "conf") if (home := environment.get("SPARK_HOME")) else None


def read_site(environment: Mapping[str, str], *, with_defaults: bool) -> Layers:
    directory = configuration_directory(environment)
    if directory is None:
        return NO_LAYERS
    # PySpark from pip is a home without a conf directory.
    named = Path(environment.get("SPARK_CONF_DIR") or directory.parent)
    try:
        if not named.is_dir():
            return unread_site(f"{quoted(str(named))} is not on this machine")
        script, defaults = directory / "spark-env.sh", directory / "spark-defaults.conf"
        layers = _read_script(script, environment) if script.exists() else NO_LAYERS
        layers = replace(layers, spark_version=_version(environment))
        return (
            layers.under(read_properties(defaults, "site"))
            if (with_defaults and defaults.exists())
            else layers
        )
    except (OSError, ValueError, InvalidInput) as error:
        return unread_site(f"{quoted(str(directory))} cannot be read ({_cause(error)})")


def unread_site(reason: str) -> Layers:
    message = f"The site's Spark defaults are not counted: {reason}."
    return Layers(has_unread_defaults=True).with_note("site_defaults_not_read", message)


def unread_properties(name: str, reason: str) -> Layers:
    message = f"{quoted(name)} was not read ({reason}), so sizes set there are not counted."
    return Layers(has_unread_options=True).with_note("properties_file_not_read", message)


def read_properties(path: Path, source: Source) -> Layers:
    try:
        settings = javaproperties.loads(_text(path))
    except (OSError, ValueError) as error:
        return unread_properties(str(path), _cause(error))
    is_emr = any(_EMR.search(f"{key} {text}") for key, text in settings.items())
    layers = Layers(is_emr=is_emr).with_settings(settings, source)
    first = next(iter(settings), "")
    if first.startswith(_BYTE_ORDER_MARK) and first[1:] in READ_SETTINGS:
        message = (
            f"Spark ignores {first[1:]} in {quoted(path.name)}, because the file starts with a "
            "byte order mark. Save it as UTF-8 without one."
        )
        return layers.with_note("setting_ignored", message)
    return layers


def _version(environment: Mapping[str, str]) -> str:
    home = environment.get("SPARK_HOME")
    jar = next(Path(home, "jars").glob("spark-core_*-*.jar"), None) if home else None
    return jar.stem.partition("_")[2].partition("-")[2] if jar else ""


def _sourced(name: str) -> str | None:
    """The shell goes on past a file that is not there."""
    path = Path(name)
    try:
        return None if not path.is_absolute() else _text(path) if path.exists() else ""
    except (OSError, ValueError):
        return None


def _read_script(path: Path, environment: Mapping[str, str]) -> Layers:
    known = {name: environment[name] for name in ("HOME", "SPARK_HOME") if name in environment}
    known["SPARK_CONF_DIR"] = str(path.parent.absolute())
    script = Script(known, lambda name: name not in environment, _sourced)
    for _ in script.commands(_OWN_FOLDER.sub("${SPARK_CONF_DIR}", _text(path))):
        pass
    given = {
        key: Given(word.text if word.literal else "", "site", word.literal, name)
        for name, key in VARIABLE_SETTINGS.items()
        if (word := script.variable(name))
    }
    if script.has_unread_source:
        name = "SPARK_EXECUTOR_MEMORY"
        given.setdefault(VARIABLE_SETTINGS[name], Given("", "site", False, name))
    # `NAME=${NAME:-2g}` leaves a value that is already in the environment.
    kept = {
        key: each for key, each in given.items() if each.is_read or each.spelled not in environment
    }
    variables = {name: word.text if word.literal else None for name, word in script.variables()}
    layers = Layers(kept, variables=variables)
    if unread := [each.spelled for each in kept.values() if not each.is_read]:
        message = f"Only running spark-env.sh and what it sources would tell {listing(unread)}."
        return layers.with_note("unexpanded_variable", message)
    return layers


def _text(path: Path) -> str:
    """As Spark decodes it. A pipe or a device could block for ever, so only files are opened."""
    if path.exists() and not path.is_file():
        raise ValueError("it is not a file")
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
    return data.decode(errors="replace")


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).rstrip(".")
