"""What servers and the service say to each other. It is private, and always JSON in a POST.

`PROTOCOL` must grow with any change to these that an earlier release would misread, and to the
snapshot. tests/hub/test_protocol.py holds their schemas against a record.
"""

import math

from msgspec import Struct

from jupyter_capacity.admission.interface import Admission, Inquiry, NotAdmitted, Wait
from jupyter_capacity.admission.schemas import InquirySchema, OwnSchema, Tag
from jupyter_capacity.model import errors
from jupyter_capacity.model.application import Application
from jupyter_capacity.model.experience import Experience
from jupyter_capacity.model.finding import Finding
from jupyter_capacity.model.verdict import Judgement, Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.queues.owners import KernelMark
from jupyter_capacity.records.decisions import Decision
from jupyter_capacity.records.replay import PastWeek

PROTOCOL = "2"
PROTOCOL_HEADER = "Capacity-Protocol"
"""On each request and reply. Protocol 1 sent none."""
VERB_PREFIX = "admission/v1/"
"""It never changes, so that any release can tell any other that they differ."""
DECISIONS_AT_ONCE = 20
"""The most that a server hands over in one call."""
POLICY_HEADER = "Capacity-Policy"
"""The policy's ETag. It is on each reply to an accepted token, and so on none of a proxy's."""
GUEST_HEADER = "Capacity-Guest"
"""The server's visitor is not its owner. This header can only reduce permissions."""
READ_ONLY_HEADER = "Capacity-Read-Only"
"""Why the server lets its visitor change no policy. This too can only reduce permissions."""


def release_mismatch(of_server: str, of_service: str) -> str:
    return (
        "The server and the service run different releases of jupyter-capacity (protocols "
        f"{of_server[:8]} and {of_service[:8]}). Install the same one for both, and restart them."
    )


class Nothing(Struct):
    pass


class Profile(Struct):
    """A server also stores it in version 1 of its state file, so a new field needs a default."""

    name: str
    account: str
    why_not_admin: str | None
    policy_text: str
    policy_problem: str | None
    resource_managers: list[str]
    """Without credentials."""
    has_own_account: bool = False


class Health(Struct):
    state_problem: str | None
    state_loss: str | None
    policy_file: str
    configuration_warnings: list[str]
    cluster_findings: list[Finding]


class StartRequest(Struct):
    inquiry: InquirySchema
    submits_as: str | None
    """Whom Hadoop takes the kernel for, if its server can tell."""
    wait_id: str | None = None
    has_time_limit: bool = True

    @classmethod
    def of(
        cls, inquiry: Inquiry, account: str | None, wait_id: str | None = None
    ) -> "StartRequest":
        return cls(InquirySchema.of(inquiry), account, wait_id, inquiry.wait_seconds != math.inf)


class Admitted(Struct):
    tag: str
    verdict: Verdict
    submit_name: str
    is_default_partition: bool
    is_from_outage: bool
    is_silent: bool

    @classmethod
    def of(cls, admission: Admission) -> "Admitted":
        judged = admission.judgement
        route = judged.submit_name, judged.is_default_partition, judged.is_from_outage
        return cls(admission.tag, judged.verdict, *route, admission.is_silent)

    def load(self) -> Admission:
        judgement = Judgement(self.verdict, None, self.submit_name, self.is_default_partition)
        judgement = judgement._replace(is_from_outage=self.is_from_outage)
        return Admission(self.tag, judgement, 0, self.is_silent)


class StartReply(Struct):
    admitted: Admitted | None = None
    wait: Wait | None = None


class WaitId(Struct):
    id: str


class WaitEnd(Struct):
    id: str
    was_used: bool = False


class KernelTag(Struct):
    tag: Tag


class StartWithoutPick(Struct):
    kernel_name: str
    is_ahead: bool = False


class WarningReply(Struct):
    verdict: Verdict | None = None


class ViewRequest(Struct):
    check_access: bool
    own: OwnSchema
    known: list[str]
    """The ids of the snapshots that the server already has."""
    submits_as: str | None = None


class Learned(Struct):
    experience: Experience
    submits_as: str | None


class ViewReply(Struct):
    """A `View`, without its policy."""

    snapshot_id: str | None
    packed_snapshot: bytes | None
    """Left out if the server has it."""
    alias: str
    """The caller's name in the snapshot."""
    age_seconds: float | None
    error: tuple[str, str] | None
    account: str | None
    experience: Experience
    lines: list[tuple[str, str, int, float]]
    """A queue, a partition, the line's length and the seconds for which it stays closed."""


class PastWeekRequest(Struct):
    draft: Document


class PastWeekReply(Struct):
    past_week: PastWeek | None
    """Only for an administrator."""


class ApplicationList(Struct):
    applications: list[Application]


class HoldersRequest(Struct):
    queue: str
    partition: str | None
    kernels: list[KernelMark]


class DecisionList(Struct):
    decisions: list[Decision]


class Fault(Struct):
    code: str
    message: str
    kind: str = ""
    field: str | None = None
    verdict: Verdict | None = None

    @classmethod
    def of(cls, error: errors.CapacityError) -> "Fault":
        kind = next((kind.__name__ for kind in _PASSED_ON if isinstance(error, kind)), "")
        field, verdict = getattr(error, "field", None), getattr(error, "verdict", None)
        return cls(error.code, error.message, kind, field, verdict)

    def to_error(self) -> errors.CapacityError | None:
        """None if the service is at fault, and not what was asked of it."""
        if self.verdict:
            return NotAdmitted(self.verdict)
        if self.kind == errors.InvalidInput.__name__:
            return errors.InvalidInput(self.message, field=self.field, code=self.code)
        kinds = (kind for kind in _PASSED_ON if kind.__name__ == self.kind)
        return next((kind(self.code, self.message) for kind in kinds), None)


_PASSED_ON: tuple[type[errors.CapacityError], ...] = (
    errors.InvalidInput,
    errors.NotFound,
    errors.TooMany,
    errors.ClusterError,
)
