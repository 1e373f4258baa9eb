"""The pick and the kernelspec that a notebook has stored."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.request import Request, parse_request

_METADATA_KEY = "jupyter_capacity"
_VERSION = 1


class StoredChoice(NamedTuple):
    pick: Request | None = None
    kernel_name: str = ""


def read_notebook(path: Path) -> StoredChoice:
    try:
        metadata = json.loads(path.read_bytes())["metadata"]
        kernel_name = str(metadata.get("kernelspec", {}).get("name", "")).lower()
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InvalidInput(f"{path} is not a notebook.") from None
    try:
        return StoredChoice(_pick(metadata.get(_METADATA_KEY)), kernel_name)
    except InvalidInput as error:
        raise InvalidInput(f"The pick in {path} cannot be used. {error.message}") from None


def _pick(stored: Any) -> Request | None:
    if stored is None:
        return None
    version = stored.get("version") if isinstance(stored, dict) else None
    if version != _VERSION:
        raise InvalidInput(f"Its version is {quoted(version)}, and this release reads {_VERSION}.")
    return None if stored.get("request") is None else parse_request(stored["request"])
