"""The service's side of `RemoteAdmissions`."""

import math
import re
import time
from dataclasses import replace
from typing import TypeVar

import msgspec
from msgspec import structs

from jupyter_capacity.admission.interface import Admission, Own, Wait
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub import messages
from jupyter_capacity.hub.messages import DECISIONS_AT_ONCE, Asking, Naming, Nothing
from jupyter_capacity.hub.service.handler import ServiceHandler
from jupyter_capacity.hub.service.listings import SharedListings
from jupyter_capacity.hub.service.packed import PackedSnapshots
from jupyter_capacity.model.errors import CapacityError, InvalidInput, NotFound
from jupyter_capacity.model.verdict import Advice, Verdict
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.document import check_document
from jupyter_capacity.queues.holders.lists import HolderLists, Holders
from jupyter_capacity.spark.request import parse_request

T = TypeVar("T")

_TAG = re.compile(r"jupyter-[0-9a-f]{32}(-session-[0-9a-f]{1,32})?")
_MAX_INQUIRY_BYTES = 64 * 1024
_COST_OF_A_LISTING = 3


class VerbHandler(ServiceHandler):
    admissions: LocalAdmissions
    holders: HolderLists
    packed: PackedSnapshots
    listings: SharedListings
    resource_managers: list[str]
    trusts_cache = True

    async def post(self, verb: str) -> None:
        if (answer := getattr(self, f"answer_{verb.replace('-', '_')}", None)) is None:
            raise NotFound("no_such_verb", "The capacity service is older than this server.")
        self.reply(await answer() or Nothing(), 200)

    def describe(self, error: CapacityError) -> messages.Fault:
        return messages.Fault.of(error)

    async def answer_profile(self) -> messages.Profile:
        caller, policy = self.caller(), await self.door.policies.state()
        return messages.Profile(
            caller.name,
            caller.account or caller.name,
            self.current_user.why_not_admin,
            policy.text,
            policy.problem_message,
            self.resource_managers,
            self.door.settings.has_own_account(caller.name),
        )

    async def answer_health(self) -> messages.Health:
        database, door = self.admissions.state.database, self.door
        return messages.Health(
            await database.check(),
            database.loss,
            str(door.policies.path),
            list(door.settings.warnings),
        )

    async def answer_admit(self) -> messages.AdmissionOrWait:
        asking = self._asking()
        answer = await self.admissions.admit_or_wait(self.caller(), asking.inquiry, asking.replaces)
        if isinstance(answer, Admission):
            return messages.AdmissionOrWait(admission=answer)
        return messages.AdmissionOrWait(wait=answer)

    async def answer_admit_without_pick(self) -> messages.Warned:
        start, admit = self._read(messages.Unpicked), self.admissions.admit_without_pick
        return messages.Warned(await admit(self.caller(), start.name, is_ahead=start.is_ahead))

    async def answer_release(self) -> None:
        await self.admissions.release(self.caller(), self._read(Naming).name)

    async def answer_join(self) -> Wait:
        asking = self._asking()
        return await self.admissions.join(self.caller(), asking.inquiry, in_line=asking.in_line)

    async def answer_poll(self) -> Wait:
        naming = self._read(Naming)
        return await self.admissions.poll(self.caller(), naming.name, hold=naming.hold)

    async def answer_leave(self) -> None:
        await self.admissions.leave(self.caller(), self._read(Naming).name)

    async def answer_verdict(self) -> Verdict:
        return await self.admissions.verdict(self.caller(), self._asking().inquiry)

    async def answer_view(self) -> messages.Sight:
        looking = self._read(messages.Looking)
        self._check_own(looking.own)
        view = await self.admissions.view(
            self.caller(), check_access=looking.check_access, own=looking.own
        )
        reading = view.reading
        packed = reading.snapshot and await self.packed.of(reading.snapshot)
        return messages.Sight(
            packed.id if packed else None,
            packed.data if packed and packed.id not in looking.known else None,
            self.packed.alias_of(view.user or ""),
            reading.age_seconds,
            (reading.error.code, reading.error.message) if reading.error else None,
            view.user,
            view.denied_queues,
            [(*place, length) for place, length in view.lines.items()],
        )

    async def answer_past_week(self) -> messages.Replayed:
        if not self.is_admin:
            return messages.Replayed(None)
        draft = check_document(self._read(messages.Replaying).draft)
        return messages.Replayed(await self.admissions.past_week(draft))

    async def answer_applications(self) -> messages.Listed:
        """The service's account may see more of the cluster than the caller's."""
        listed = await self.listings.tagged(_checked_tag(self._read(Naming).name))
        return messages.Listed([each for each in listed if each.user == self.caller().account])

    async def answer_holders(self) -> Holders:
        asked, caller = self._read(messages.AboutHolders), self.caller()
        self.door.rates.charge(caller.name, _COST_OF_A_LISTING)
        accounts = frozenset([caller.account or caller.name])
        kernels = [structs.replace(each, accounts=accounts) for each in asked.kernels]
        owner = replace(self.owner(), kernels=kernels)
        return await self.holders.of(asked.queue, asked.partition, owner)

    async def answer_decisions(self) -> None:
        """Those that the caller's server made without us, which are what really happened."""
        caller, decisions = self.caller(), self._read(messages.HandedOver).decisions
        if len(decisions) > DECISIONS_AT_ONCE:
            raise InvalidInput(f"At most {DECISIONS_AT_ONCE} decisions may come at once.")
        self.door.rates.charge(caller.name, len(decisions) // 2)
        figures = (x for e in decisions for x in (e.when, e.waited_seconds, e.fullest_percent or 0))
        if not all(0 <= figure < math.inf for figure in figures):
            raise InvalidInput("A decision's figures must be numbers of 0 or more.")
        for each in decisions:
            when = min(each.when, time.time())
            own = structs.replace(each, user=caller.user, account=caller.account, when=when)
            self.admissions.decision_log.correct(own)
        await self.admissions.state.database.flush()

    def _read(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.json_object(), shape)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"The capacity service cannot read the request: {error}.") from None

    def _check_own(self, own: Own) -> None:
        if own.tag:
            _checked_tag(own.tag)
        if own.applications:
            self.door.rates.charge(self.caller().name, _COST_OF_A_LISTING)

    def _asking(self) -> Asking:
        if len(self.request.body) > _MAX_INQUIRY_BYTES:
            message = f"The job's settings are larger than {_MAX_INQUIRY_BYTES:,} bytes."
            raise InvalidInput(message, code="too_large")
        asking, caller = self._read(Asking), self.caller()
        inquiry = asking.inquiry
        self._check_own(inquiry.own)
        if inquiry.tag:
            _checked_tag(inquiry.tag)
        job = replace(inquiry.job, request=parse_request(inquiry.job.request.to_dict()))
        if asking.submits_as not in (None, caller.name, caller.account):
            message = (
                f"This was judged for {caller.account}, your name in YARN by the Hub's settings, "
                f"and not for {quoted(asking.submits_as)}, whose limits and access may differ."
            )
            job = replace(job, notes=(*job.notes, Advice("other_user", message)))
        return structs.replace(asking, inquiry=replace(inquiry, job=job))


def _checked_tag(tag: str) -> str:
    """It goes into the service's own requests to the ResourceManager."""
    if not _TAG.fullmatch(tag):
        raise InvalidInput(f"{quoted(tag)} is not a kernel's tag.")
    return tag
