"""What a scheduler would do with a demand, before any policy has its say."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from jupyter_capacity.model.demand import Containers, Demand
from jupyter_capacity.model.destination import Destination
from jupyter_capacity.model.errors import CapacityError
from jupyter_capacity.model.resources import NOTHING, Resources
from jupyter_capacity.model.snapshot import Queue, Share, Snapshot
from jupyter_capacity.model.verdict import Advice, Outcome, Preemption


class Prediction(NamedTuple):
    outcome: Outcome
    code: str
    message: str
    status: str = ""
    """A few words, for a row."""
    executors_now: int = 0
    is_estimate: bool = False
    """It rests on a figure that had to be guessed, so it is no ground for a refusal."""
    needs_group: bool = False
    """It holds only for members of a group, and the user is not known to be one."""


class Forecast(NamedTuple):
    destination: Destination
    containers: Containers
    prediction: Prediction
    levels: Sequence[tuple[Queue, Share]] = ()
    """The destination's levels; empty where their use makes no difference."""
    added: Resources = NOTHING
    """What the job would add to the destination's use, in the resources that count there."""
    preemption: Preemption = "unknown"
    with_preemption: Prediction | None = None
    """Set if the whole job would start once other queues give back `reclaimed`."""
    reclaimed: Mapping[str, Resources] = {}
    """By the path of the level under whose cap the room comes free."""
    driver_held_up: Prediction | None = None
    """Set if the driver has to run on another partition, and cannot start there now."""
    lender: Destination | None = None
    """Where all of the job would run, if the destination has no room of its own. `levels` are
    then the lender's."""
    doubt: str = ""
    """A sentence on what could not be read, and might let a job run that looks stuck."""
    doubt_is_about_queue: bool = False
    """The job may go elsewhere, so that not even this queue's threshold need apply."""
    notes: tuple[Advice, ...] = ()
    submit_name: str = ""
    """What to call the queue on submission, where its full path will not do."""
    driver_partition: str | None = None
    """Set if the driver runs on another partition than the executors."""


class NoForecast(CapacityError):
    def __init__(self, code: str, message: str, *, is_rejected: bool = False) -> None:
        super().__init__(code, message)
        self.is_rejected = is_rejected
        """The job is sure not to run."""


class QueueNotFound(NoForecast):
    """Unless it `is_rejected`, the scheduler may yet make such a queue."""

    def __init__(
        self, code: str, message: str, *, is_rejected: bool = False, meant: Sequence[str] = ()
    ) -> None:
        super().__init__(code, message, is_rejected=is_rejected)
        self.meant = meant
        """The paths of the queues that the message suggests."""


class Forecaster(Protocol):
    """One scheduler's rules, applied to one demand on one snapshot."""

    demand: Demand

    @property
    def snapshot(self) -> Snapshot: ...

    def find_queue(self, name: str) -> Queue:
        """Raises `QueueNotFound`."""

    def footprint(self) -> Resources:
        """All of the demand's containers, as they would be rounded in any queue."""

    def rules_out(self, queue: Queue) -> bool:
        """A cheap test that spares a forecast. False promises nothing."""

    def forecast(self, queue: Queue, partition: str | None) -> Forecast:
        """None is the queue's default partition."""

    def forecast_as_asked(self) -> Forecast:
        """For the queue in which the demand would end up. Raises `QueueNotFound`."""
