"""The rules by which a scheduler puts a job in a queue other than the one that it names."""

from dataclasses import dataclass

USER = "%user"
SPECIFIED = "%specified"

GROUPS = "the user's groups"
JOB_NAME = "the application's name"


@dataclass(frozen=True, slots=True)
class QueueRule:
    target: str | None
    """A queue's name, which may hold `USER`, `SPECIFIED` or another % variable. None rejects."""
    user: str | None = None
    """Whose jobs it is for; None is everyone's."""
    depends_on: str = ""
    """A further condition, which cannot be tested from here, such as `GROUPS`."""
    creates: bool = True
    is_final: bool = False
    """If the target is no queue, the job is rejected rather than passed to the next rule."""

    @property
    def unknowable(self) -> str:
        """What it takes to follow this rule that cannot be known from here, if anything."""
        variables = (self.target or "").replace(USER, "").replace(SPECIFIED, "")
        if self.depends_on or "%" not in variables:
            return self.depends_on
        return JOB_NAME if "%application" in variables else GROUPS


@dataclass(frozen=True, slots=True)
class QueueRules:
    rules: tuple[QueueRule, ...] = ()
    overrides: bool = False
    """They apply also to a job that names a queue."""
