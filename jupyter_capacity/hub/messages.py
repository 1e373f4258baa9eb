"""What servers and the service say to each other. It is private, and always JSON in a POST.

A Hub's servers are upgraded one by one, so a field that is added here needs a default.
"""

from msgspec import Struct

from jupyter_capacity.admission.interface import Admission, Inquiry, Own, Refused, Wait
from jupyter_capacity.clusters.yarn.applications import Application
from jupyter_capacity.model import errors
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.document import Document
from jupyter_capacity.queues.holders.owners import KernelMark
from jupyter_capacity.records.decisions import Decision
from jupyter_capacity.records.replay import PastWeek

VERB_PREFIX = "admission/v1/"
DECISIONS_AT_ONCE = 20
"""The most that a server hands over in one call."""
POLICY_HEADER = "Capacity-Policy"
"""The policy's ETag. It is on each reply to an accepted token, and so on none of a proxy's."""
GUEST_HEADER = "Capacity-Guest"
"""The server's visitor is not its owner. Like the next, it can only take rights away."""
READ_ONLY_HEADER = "Capacity-Read-Only"
"""Why the server lets its visitor change no policy."""


class Nothing(Struct):
    pass


class Profile(Struct):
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


class Asking(Struct):
    inquiry: Inquiry
    submits_as: str | None
    """The server's belief, which changes no judgement. A mismatch is pointed out."""
    replaces: str | None = None
    in_line: bool = False


class AdmissionOrWait(Struct):
    admission: Admission | None = None
    wait: Wait | None = None


class Naming(Struct):
    name: str
    """A tag or a wait's id."""
    hold: bool = False


class Unpicked(Struct):
    name: str
    """The kernelspec's."""
    is_ahead: bool = False


class Warned(Struct):
    verdict: Verdict | None = None


class Looking(Struct):
    check_access: bool
    own: Own
    known: list[str]
    """The ids of the snapshots that the server already has."""


class Sight(Struct):
    """A `View`, without its policy."""

    snapshot_id: str | None
    packed_snapshot: bytes | None
    """Left out if the server has it."""
    alias: str
    """The caller's name in the snapshot."""
    age_seconds: float | None
    error: tuple[str, str] | None
    account: str | None
    denied_queues: frozenset[str]
    lines: list[tuple[str, str, int]]


class Replaying(Struct):
    draft: Document


class Replayed(Struct):
    past_week: PastWeek | None
    """Only for an administrator."""


class Listed(Struct):
    applications: list[Application]


class AboutHolders(Struct):
    queue: str
    partition: str | None
    kernels: list[KernelMark]


class HandedOver(Struct):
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
            return Refused(self.verdict)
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
