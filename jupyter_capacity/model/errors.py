"""Failures that carry a stable code and a sentence for a person. The class says what kind."""


class CapacityError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class InvalidInput(CapacityError):
    """The caller's input is at fault."""

    def __init__(self, message: str, *, field: str | None = None, code: str = "invalid_request"):
        super().__init__(code, message)
        self.field = field


class Forbidden(CapacityError):
    """The caller may not do this."""


class NotFound(CapacityError):
    """What the caller named does not exist, or is someone else's."""


class Conflict(CapacityError):
    """The input is fine, but the state of a file, a kernel or a queue does not allow it."""


class Outdated(CapacityError):
    """What the caller wants to change has changed since they read it."""


class TooMany(CapacityError):
    """A limit on work under way has been reached."""


class DiskFull(CapacityError):
    pass


class Unavailable(CapacityError):
    """Something that we depend on did not answer; a later try may work."""


class ClusterError(Unavailable):
    """The cluster could not be read, so the answer is `unknown`."""


class NotOffered(ClusterError):
    """A working cluster declined a request: HTTP 400, 403, 404 or 405."""

    def __init__(self, code: str, message: str, status: int) -> None:
        super().__init__(code, message)
        self.status = status
