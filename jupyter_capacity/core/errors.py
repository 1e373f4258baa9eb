"""Failures that carry a stable code and a sentence for a person."""


class CapacityError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class InvalidInput(CapacityError):
    """The caller's input is at fault: HTTP 400, exit status 2."""

    def __init__(self, message: str, *, field: str | None = None, code: str = "invalid_request"):
        super().__init__(code, message)
        self.field = field


class ClusterError(CapacityError):
    """The cluster could not be read, so the answer is `unknown`."""
