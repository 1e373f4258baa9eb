"""sparkmagic's configuration file, which is the one way to tell it a queue and a tag."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.spark.commands.documents import (
    LIVY_SETTINGS,
    SPARKMAGIC_KEYS,
    livy_command,
    sparkmagic_body,
)
from jupyter_capacity.spark.launch import Route
from jupyter_capacity.spark.layers.reading import own_layer
from jupyter_capacity.spark.layers.site import unread_site
from jupyter_capacity.spark.layers.stack import Layers
from jupyter_capacity.spark.settings import FIELD_SETTINGS, TAGS
from jupyter_capacity.spark.tags import detached_tag, has_room

_DIRECTORY, _FILE = "SPARKMAGIC_CONF_DIR", "SPARKMAGIC_CONF_FILE"
_QUEUE = FIELD_SETTINGS["queue"]
_FILE_NAME = "config.json"


def configuration_path(environment: Mapping[str, str]) -> Path:
    directory = environment.get(_DIRECTORY, "~/.sparkmagic")
    return Path(os.path.expanduser(directory), environment.get(_FILE, _FILE_NAME))


def read_configuration(path: Path) -> dict[str, Any]:
    """Empty without a file. Raises `InvalidInput`."""
    try:
        found = json.loads(path.read_bytes().strip() or b"{}") if path.is_file() else {}
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"sparkmagic's {path} cannot be read: {error}.") from None
    if not isinstance(found, dict):
        raise InvalidInput(f"sparkmagic's {path} must hold a JSON object.")
    return found


def sparkmagic_layers(path: Path) -> Layers:
    site = replace(unread_site("they are on Livy's machine"), is_spark=True)
    try:
        body = sparkmagic_body(read_configuration(path))
    except InvalidInput as error:
        return replace(site, has_unread_options=True).with_note("options_not_read", error.message)
    return site.under(own_layer(livy_command(body), "kernelspec"))


def write_configuration(original: Path, route: Route, directory: Path) -> dict[str, str]:
    """Copies `original` with the pick in it, and gives the variables that lead to the copy."""
    configuration = read_configuration(original)
    ours = route.picked
    theirs = str(sparkmagic_body(configuration)["conf"].get(TAGS, ""))
    # Livy drives the session, and sparkmagic ends it with the kernel.
    tags = [route.tag, detached_tag(route.tag)]
    if has_room(theirs, tags):
        ours[TAGS] = ",".join(filter(None, (theirs, *tags)))
    queue = ours.pop(_QUEUE)
    replaced = {*ours, _QUEUE}
    # The defaults survive a %%configure, whose own values still win. Before 0.21 there are none.
    for key in SPARKMAGIC_KEYS:
        body = sparkmagic_body({key: configuration.get(key)})
        conf = {name: value for name, value in body.pop("conf").items() if name not in replaced}
        body = {name: each for name, each in body.items() if LIVY_SETTINGS.get(name) not in ours}
        configuration[key] = body | {"queue": queue, "conf": conf | ours}
    # It may hold Livy's password.
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    (directory / _FILE_NAME).touch(mode=0o600)
    (directory / _FILE_NAME).write_text(json.dumps(configuration, indent=2))
    return {_DIRECTORY: str(directory), _FILE: _FILE_NAME}
