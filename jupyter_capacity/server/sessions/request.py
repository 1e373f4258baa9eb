"""The job behind the settings that a kernel's Spark has merged."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from jupyter_capacity.spark.layers.job import Job, in_default_queue, job_of
from jupyter_capacity.spark.layers.pick import pick_settings
from jupyter_capacity.spark.layers.stack import Given, Layers, running_spark
from jupyter_capacity.spark.request import Request
from jupyter_capacity.spark.settings import (
    AM_LABEL,
    DEPLOY_MODE,
    FIELD_SETTINGS,
    IS_PYTHON,
)

_QUEUE = FIELD_SETTINGS["queue"]
_LABELS = (FIELD_SETTINGS["partition"], AM_LABEL)


@dataclass(frozen=True)
class SessionRequest:
    settings: Mapping[str, str]
    spark_version: str
    user: str | None
    at_launch: Layers
    """What the kernel was started with, which tells where each setting came from."""
    has_unchosen_label: bool = False
    """The pick had to name its queue's default label, to beat the site's."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """What the user has chosen under the cell."""
    replaces: tuple[str, ...] = ()
    """The ids of the sessions in which they chose it."""

    @property
    def is_chosen(self) -> bool:
        return bool(self.chosen)

    @property
    def changes(self) -> dict[str, str | None]:
        is_moved = self.settings.get(_QUEUE) != self.at_launch.text(_QUEUE)
        stray = [
            key
            for key in (_LABELS if is_moved and self.has_unchosen_label else ())
            if self.at_launch.source_of(key, self.settings.get(key, "")) == "pick"
        ]
        return {**dict.fromkeys(stray), **self.chosen}

    @cached_property
    def job(self) -> Job:
        job = in_default_queue(job_of(self._layers, is_strict=False))
        return replace(job, has_picked_queue=_QUEUE in self.chosen)

    def after_choice(self, session_id: str, choice: Request) -> "SessionRequest":
        chosen = {**self.chosen, **pick_settings(choice, self._layers)}
        return replace(self, chosen=chosen, replaces=(*self.replaces, session_id))

    @cached_property
    def _layers(self) -> Layers:
        ignored = set(self.changes)
        if self.settings.get(IS_PYTHON) != "true":
            ignored.add(FIELD_SETTINGS["executor_pyspark_memory"])
        given = {
            key: Given(text.strip(), self.at_launch.source_of(key, text))
            for key, text in self.settings.items()
            if key not in ignored
        }
        if DEPLOY_MODE not in self.at_launch.given:
            given.pop(DEPLOY_MODE, None)  # spark-submit always fills it in.
        return (
            running_spark(self.spark_version)
            .under(Layers(given))
            .with_settings(self.chosen, "pick")
        )
