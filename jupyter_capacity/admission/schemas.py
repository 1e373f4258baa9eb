"""Waits and reservations in version 1 of the state file. An inquiry also goes to the service.

These are apart from the classes that they mirror, so that renaming a field of those changes no
stored row and no message. Here a field may only be added, with a default.
"""

import math
from typing import Annotated

from msgspec import Meta, Struct, field

from jupyter_capacity.admission.interface import Caller, Inquiry, Own
from jupyter_capacity.model.resources import Resources
from jupyter_capacity.model.verdict import Advice, Claim, Setting, Verdict
from jupyter_capacity.records.decisions import Moment
from jupyter_capacity.spark.layers.job import Job
from jupyter_capacity.spark.request import Request

# Both go into the service's own requests to the cluster.
Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Tag = Annotated[str, Meta(pattern=r"^(jupyter-[0-9a-f]{32}(-session-[0-9a-f]{1,32})?)?\Z")]


class CallerSchema(Struct):
    name: str
    account: str | None

    def load(self) -> Caller:
        return Caller(self.name, self.account)


class JobSchema(Struct):
    request: Request
    settings: tuple[Setting, ...] = ()
    notes: tuple[Advice, ...] = ()
    pick: Request | None = None
    contradiction: str = ""
    has_picked_queue: bool = False

    @classmethod
    def of(cls, job: Job) -> "JobSchema":
        return cls(
            job.request, job.settings, job.notes, job.pick, job.contradiction, job.has_picked_queue
        )

    def load(self) -> Job:
        return Job(
            self.request,
            self.settings,
            self.notes,
            self.pick,
            self.contradiction,
            self.has_picked_queue,
        )


class OwnSchema(Struct):
    claim: str | None = None
    tag: Tag = ""
    applications: frozenset[str] = frozenset()

    @classmethod
    def of(cls, own: Own) -> "OwnSchema":
        return cls(own.claim, own.tag, own.applications)

    def load(self) -> Own:
        return Own(self.claim, self.tag, self.applications)


class InquirySchema(Struct):
    job: JobSchema
    kernel_name: str = ""
    threshold_percent: float | None = None
    wait_seconds: float | None = None
    moment: Moment = "start"
    is_submitted: bool = False
    own: OwnSchema = field(default_factory=OwnSchema)
    tag: Tag | None = None
    id: Id | None = None

    @classmethod
    def of(cls, inquiry: Inquiry) -> "InquirySchema":
        """JSON has no infinity, so the row or the message says whether there is a time limit."""
        seconds = None if inquiry.wait_seconds == math.inf else inquiry.wait_seconds
        job, own = JobSchema.of(inquiry.job), OwnSchema.of(inquiry.own)
        terms = inquiry.threshold_percent, seconds, inquiry.moment, inquiry.is_submitted
        return cls(job, inquiry.kernel_name, *terms, own, inquiry.tag, inquiry.id)

    def load(self, *, has_time_limit: bool) -> Inquiry:
        seconds = self.wait_seconds if has_time_limit else math.inf
        terms = self.threshold_percent, seconds, self.moment, self.is_submitted
        return Inquiry(
            self.job.load(), self.kernel_name, *terms, self.own.load(), self.tag, self.id
        )


class WaitRow(Struct):
    id: str
    caller: CallerSchema
    inquiry: InquirySchema
    verdict: Verdict
    limit_seconds: float | None
    joined_at: float
    """Seconds since the epoch."""
    away_since: float | None = None
    """When it was last polled, if its lease has run out."""


class ClaimSchema(Struct):
    queue: str
    partition: str
    user: str | None
    driver: tuple[int, int, int]
    """MiB, cores and GPUs."""
    executor: tuple[int, int, int]
    executors: int
    driver_partition: str | None

    @classmethod
    def of(cls, claim: Claim) -> "ClaimSchema":
        sizes = claim.driver, claim.executor, claim.executors
        return cls(claim.queue, claim.partition, claim.user, *sizes, claim.driver_partition)

    def load(self) -> Claim:
        sizes = Resources(*self.driver), Resources(*self.executor), self.executors
        return Claim(self.queue, self.partition, self.user, *sizes, self.driver_partition)


class ReservationRow(Struct):
    owner: CallerSchema
    tag: str
    claim: ClaimSchema
    made_at: float
    """Seconds since the epoch."""
    seconds: float | None = None
    """The longest that it lasts, where that is not the setting."""
