"""The HTTP status of each kind of error."""

from jupyter_capacity.model import errors

_STATUS_BY_KIND: dict[type, int] = {
    errors.CapacityError: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Outdated: 412,
    errors.TooMany: 429,
    errors.Unavailable: 503,
    errors.DiskFull: 507,
}


def status_of(kind: type[errors.CapacityError]) -> int:
    return next(_STATUS_BY_KIND[each] for each in kind.__mro__ if each in _STATUS_BY_KIND)
