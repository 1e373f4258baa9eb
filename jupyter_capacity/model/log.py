"""The type of a traitlets application's `log`."""

from logging import Logger, LoggerAdapter
from typing import Any, TypeAlias

Log: TypeAlias = "Logger | LoggerAdapter[Any]"
