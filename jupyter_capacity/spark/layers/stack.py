"""Spark's settings as far as they have been read, each with the layer that gave it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jupyter_capacity.model.verdict import Advice, Source
from jupyter_capacity.spark.request import Scalar
from jupyter_capacity.spark.settings import EMR_OVERHEAD_FACTOR, READ_SETTINGS
from jupyter_capacity.spark.versions import has_setting

REFERENCE = re.compile(r"\$\{((?:env:|system:|spark\.)[^\s{}]+)\}")
"""Spark itself puts a variable, a Java property or another setting in its place."""


class Given(NamedTuple):
    text: str
    source: Source
    is_read: bool = True
    """False when `text` only stands for the value, as `$HEAP` does."""
    spelled: str = ""
    """The flag or variable that gave it."""


@dataclass(frozen=True)
class Layers:
    given: Mapping[str, Given] = field(default_factory=dict)
    is_spark: bool = False
    """A Spark job is meant, so Spark's defaults stand in for what no layer sets."""
    has_unread_options: bool = False
    """Something that may set any size was not read."""
    has_unread_defaults: bool = False
    """The site's defaults are on another machine."""
    fields: Mapping[str, Scalar] = field(default_factory=dict)
    """Request fields that are no setting of Spark's."""
    notes: tuple[Advice, ...] = ()
    user: str | None = None
    spark_version: str = ""
    """Empty where it is not known."""
    is_emr: bool = False
    variables: Mapping[str, str | None] = field(default_factory=dict, repr=False)
    """What spark-env.sh and the command put in the environment. None is a value not known."""

    def under(self, upper: Layers) -> Layers:
        return Layers(
            {**self.given, **{k: _kept(v) for k, v in upper.given.items() if k in READ_SETTINGS}},
            self.is_spark or upper.is_spark,
            self.has_unread_options or upper.has_unread_options,
            self.has_unread_defaults or upper.has_unread_defaults,
            {**self.fields, **upper.fields},
            self.notes + upper.notes,
            upper.user or self.user,
            upper.spark_version or self.spark_version,
            self.is_emr or upper.is_emr,
            {**self.variables, **upper.variables},
        )

    def is_obeyed(self, key: str) -> bool:
        """Whether the Spark that runs the job has such a setting."""
        return self.is_emr if key == EMR_OVERHEAD_FACTOR else has_setting(self.spark_version, key)

    def with_settings(self, settings: Mapping[str, str], source: Source) -> Layers:
        given = {key: Given(text.strip(), source) for key, text in settings.items()}
        return self.under(Layers(given, is_spark=True))

    def with_note(self, code: str, message: str) -> Layers:
        return replace(self, notes=(*self.notes, Advice(code, message)))

    def text(self, key: str) -> str | None:
        given = self.given.get(key)
        return given.text if given and given.is_read else None

    def source_of(self, key: str, text: str) -> Source:
        """The layer behind a value that Spark has merged. If none here gave it, the code did."""
        return self.given[key].source if self.text(key) == text else "code"


def running_spark(version: str) -> Layers:
    """No settings yet, for a Spark that has told its own version."""
    return Layers(spark_version=version, is_emr="amzn" in version)


def _kept(given: Given) -> Given:
    return given._replace(is_read=False) if REFERENCE.search(given.text) else given


NO_LAYERS = Layers()
