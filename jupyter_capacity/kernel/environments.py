"""The target environments that an operator has named."""

import os
from dataclasses import replace

from jupyter_capacity.functions.kernel.check import CheckOptions
from jupyter_capacity.functions.report import OWN_ENVIRONMENT
from jupyter_capacity.kernel.sent_source import installed_channel


def with_named_environment(options: CheckOptions) -> CheckOptions:
    """If `python` is a configured name, its path takes its place. `./name` is always a path."""
    name = options.python
    if not isinstance(name, str) or os.sep in name:
        return options
    paths = {**_configured(), OWN_ENVIRONMENT: None}
    return replace(options, python=paths[name], environment=name) if name in paths else options


def _configured() -> dict[str, str]:
    if channel := installed_channel():
        return dict(channel.setup["environments"])
    from jupyter_capacity.hub.configuration import load_settings

    return dict(load_settings().section.get("target_environments", {}))
