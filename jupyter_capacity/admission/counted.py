"""A snapshot with the claims on it counted, and the judgements already made on it."""

from jupyter_capacity.admission.claims import with_claims
from jupyter_capacity.admission.interface import Inquiry, policy_for
from jupyter_capacity.clusters.assess import assess
from jupyter_capacity.model.snapshot import Snapshot
from jupyter_capacity.model.verdict import Claim, Judgement
from jupyter_capacity.policy.rules import Policy

_MAX_COUNTED = 4


class Counted:
    """Pickers and waiters ask the same again and again, far more often than anything changes."""

    def __init__(self, base: Snapshot, claims: list[Claim], most_judgements: int) -> None:
        self._most_judgements = most_judgements
        self.base, self.claims = base, claims
        self.snapshot = with_claims(base, claims)
        self._policy: Policy | None = None
        self._judgements: dict[object, Judgement] = {}

    def assess(
        self,
        inquiry: Inquiry,
        policy: Policy,
        user: str | None,
        denied_queues: frozenset[str],
        *,
        is_brief: bool,
    ) -> Judgement:
        if policy is not self._policy:
            self._policy, self._judgements = policy, {}
        terms = inquiry.threshold_percent, inquiry.moment, inquiry.is_submitted
        key = inquiry.job, terms, user, denied_queues, is_brief
        if (judgement := self._judgements.get(key)) is None:
            judgement = self._judgements[key] = assess(
                self.snapshot,
                inquiry.job,
                policy_for(inquiry, policy),
                user=user,
                denied_queues=denied_queues,
                is_brief=is_brief,
            )
            if len(self._judgements) > self._most_judgements:
                del self._judgements[next(iter(self._judgements))]
        return judgement


class Counts:
    """Gives the same object while nothing changes, so that rows built from it can be kept."""

    def __init__(self, most_judgements: int) -> None:
        self._most_judgements = most_judgements
        self._read: Snapshot | None = None
        self._latest: list[Counted] = []

    def of(self, read: Snapshot, base: Snapshot, claims: list[Claim]) -> Counted:
        """`base` is `read`, less what the caller would give up."""
        if read is not self._read:
            self._read, self._latest = read, []
        same = (each for each in self._latest if each.base is base and each.claims == claims)
        counted = next(same, None) or Counted(base, claims, self._most_judgements)
        others = [each for each in self._latest if each is not counted]
        self._latest = [counted, *others][:_MAX_COUNTED]
        return counted
