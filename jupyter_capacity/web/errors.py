"""The HTTP status and reply of each kind of error."""

from msgspec import UNSET, Struct, UnsetType

from jupyter_capacity.admission.interface import NotAdmitted
from jupyter_capacity.model import errors
from jupyter_capacity.model.verdict import Verdict
from jupyter_capacity.policy.document import InvalidPolicy


class PreconditionRequired(errors.CapacityError):
    """A change came without the ETag of what it replaces."""


class Failure(Struct):
    message: str
    code: str
    field: str | UnsetType = UNSET
    """The field at fault."""


class PolicyFailure(Struct):
    message: str
    code: str
    field: str | UnsetType | None = UNSET
    """Such as `rules.0.mode`."""
    faults: dict[str, str] | UnsetType = UNSET
    """A message for each field at fault."""


class Refusal(Struct):
    message: str
    code: str
    """The verdict's; `pick_required` means that this kernelspec may not start without a queue."""
    verdict: Verdict


_STATUS_BY_KIND: dict[type, int] = {
    errors.CapacityError: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Outdated: 412,
    PreconditionRequired: 428,
    errors.TooMany: 429,
    errors.Unavailable: 503,
    errors.DiskFull: 507,
}


def status_of(kind: type[errors.CapacityError]) -> int:
    return next(_STATUS_BY_KIND[each] for each in kind.__mro__ if each in _STATUS_BY_KIND)


def reply_to(error: errors.CapacityError) -> Failure | PolicyFailure | Refusal:
    if isinstance(error, NotAdmitted):
        return Refusal(error.message, error.code, error.verdict)
    if isinstance(error, InvalidPolicy):
        faults = {fault.field: fault.message for fault in error.faults}
        return PolicyFailure(error.message, error.code, error.field, faults)
    field = error.field if isinstance(error, errors.InvalidInput) else None
    return Failure(error.message, error.code, field or UNSET)
