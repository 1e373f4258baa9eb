"""The service's side of `RemoteAdmissions`."""

import math
import re
import time
from dataclasses import replace
from typing import TypeVar

import msgspec
from msgspec import structs

from jupyter_capacity.admission.interface import Admission, Caller, Inquiry, Own, Wait
from jupyter_capacity.admission.local import LocalAdmissions
from jupyter_capacity.hub import messages
from jupyter_capacity.hub.messages import (
    DECISIONS_AT_ONCE,
    KernelTag,
    Nothing,
    StartRequest,
    WaitId,
)
from jupyter_capacity.hub.service.handler import ServiceHandler
from jupyter_capacity.model.errors import CapacityError, InvalidInput, NotFound
from jupyter_capacity.model.verdict import Advice, Verdict
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.policy.document import check_document
from jupyter_capacity.queues.holders import Holders
from jupyter_capacity.spark.request import parse_request

T = TypeVar("T")
_MAX_INQUIRY_BYTES = 64 * 1024
_COST_OF_A_LISTING = 3
_KERNEL_TAG = re.compile("jupyter-[0-9a-f]{32}")


class VerbHandler(ServiceHandler):
    trusts_cache = True
    needs_protocol = True

    @property
    def admissions(self) -> LocalAdmissions:
        return self.context.admissions

    async def post(self, verb: str) -> None:  # type: ignore[override]
        if (answer := getattr(self, f"answer_{verb.replace('-', '_')}", None)) is None:
            raise NotFound("no_such_verb", "The capacity service has no such request.")
        self.reply(await answer() or Nothing(), 200)

    def describe(self, error: CapacityError) -> messages.Fault:
        return messages.Fault.of(error)

    async def answer_profile(self) -> messages.Profile:
        caller, policy = self.caller(), await self.context.policies.state()
        return messages.Profile(
            caller.name,
            caller.account or caller.name,
            self.current_user.why_not_admin,
            policy.text,
            policy.problem_message,
            self.admissions.cluster.addresses,
            self.context.settings.has_own_account(caller.name),
        )

    async def answer_health(self) -> messages.Health:
        database = self.admissions.state.database
        return messages.Health(
            await database.check(),
            database.loss,
            str(self.context.policies.path),
            list(self.context.settings.warnings),
            await self.admissions.cluster.recent_findings(),
        )

    async def answer_start(self) -> messages.StartReply:
        answer = await self.admissions.start(*self._start_request())
        if isinstance(answer, Admission):
            return messages.StartReply(admitted=messages.Admitted.of(answer))
        return messages.StartReply(wait=answer)

    async def answer_admit_without_pick(self) -> messages.WarningReply:
        start, admit = self._read(messages.StartWithoutPick), self.admissions.admit_without_pick
        verdict = await admit(self.caller(), start.kernel_name, is_ahead=start.is_ahead)
        return messages.WarningReply(verdict)

    async def answer_release(self) -> None:
        await self.admissions.release(self.caller(), self._read(KernelTag).tag)

    async def answer_join(self) -> Wait:
        return await self.admissions.join(*self._start_request()[:2])

    async def answer_poll(self) -> Wait:
        return await self.admissions.poll(self.caller(), self._read(WaitId).id)

    async def answer_leave(self) -> None:
        end = self._read(messages.WaitEnd)
        await self.admissions.leave(self.caller(), end.id, was_used=end.was_used)

    async def answer_verdict(self) -> Verdict:
        return await self.admissions.verdict(*self._start_request()[:2])

    async def answer_view(self) -> messages.ViewReply:
        request = self._read(messages.ViewRequest)
        own = self._charged(request.own.load())
        caller = self.caller(request.submits_as)
        view = await self.admissions.view(caller, check_access=request.check_access, own=own)
        reading, packed = view.reading, view.index and await self.context.packed.of(view.index)
        return messages.ViewReply(
            packed.id if packed else None,
            packed.data if packed and packed.id not in request.known else None,
            self.context.packed.alias_of(view.user or ""),
            reading.age_seconds,
            (reading.error.code, reading.error.message) if reading.error else None,
            view.user,
            view.experience,
            [(*place, *line) for place, line in view.lines.items()],
        )

    async def answer_learn(self) -> None:
        learned = self._read(messages.Learned)
        self.context.rates.charge(self.caller().name, _COST_OF_A_LISTING)
        await self.admissions.learn(self.caller(learned.submits_as), learned.experience)

    async def answer_past_week(self) -> messages.PastWeekReply:
        if not self.is_admin:
            return messages.PastWeekReply(None)
        draft = check_document(self._read(messages.PastWeekRequest).draft)
        return messages.PastWeekReply(await self.admissions.past_week(draft))

    async def answer_applications(self) -> messages.ApplicationList:
        """The service's account may see more of the cluster than the caller's."""
        tag = self._read(KernelTag).tag
        listed = await self.admissions.cluster.tagged_applications(tag)
        return messages.ApplicationList([each for each in listed if self._is_own(tag, each.user)])

    async def answer_holders(self) -> Holders:
        asked, caller = self._read(messages.HoldersRequest), self.caller()
        self.context.rates.charge(caller.name, _COST_OF_A_LISTING)
        kernels = []
        for each in asked.kernels:
            named = {*each.accounts, caller.account or caller.name}
            accounts = frozenset(name for name in named if self._is_own(each.tag, name))
            kernels.append(structs.replace(each, accounts=accounts))
        owner = replace(await self.owner(), kernels=kernels)
        return await self.context.holders.of(asked.queue, asked.partition, owner)

    async def answer_decisions(self) -> None:
        """Those that the caller's server made during an outage. They replace ours."""
        caller, decisions = self.caller(), self._read(messages.DecisionList).decisions
        if len(decisions) > DECISIONS_AT_ONCE:
            raise InvalidInput(f"At most {DECISIONS_AT_ONCE} decisions may come at once.")
        self.context.rates.charge(caller.name, len(decisions) // 2)
        figures = (x for e in decisions for x in (e.when, e.waited_seconds, e.fullest_percent or 0))
        if not all(0 <= figure < math.inf for figure in figures):
            raise InvalidInput("A decision's figures must be numbers of 0 or more.")
        for each in decisions:
            when = min(each.when, time.time())
            own = structs.replace(each, user=caller.user, account=caller.account, when=when)
            self.admissions.state.decisions.correct(own)
        await self.admissions.state.database.flush()

    def _is_own(self, tag: str, account: str) -> bool:
        """For an account that the Hub does not vouch for, the tag must be unguessable."""
        is_secret = bool(_KERNEL_TAG.fullmatch(tag))
        return account == self.caller().account or (is_secret and self.may_be(account))

    def _read(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.json_object(), shape)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"The capacity service cannot read the request: {error}.") from None

    def _charged(self, own: Own) -> Own:
        if own.applications:
            self.context.rates.charge(self.caller().name, _COST_OF_A_LISTING)
        return own

    def _start_request(self) -> tuple[Caller, Inquiry, str | None]:
        """With the id of the wait that it names."""
        if len(self.request.body) > _MAX_INQUIRY_BYTES:
            message = f"The job's settings are larger than {_MAX_INQUIRY_BYTES:,} bytes."
            raise InvalidInput(message, code="too_large")
        request = self._read(StartRequest)
        caller = self.caller(request.submits_as)
        inquiry = request.inquiry.load(has_time_limit=request.has_time_limit)
        job = replace(inquiry.job, request=parse_request(inquiry.job.request.to_dict()))
        if request.submits_as not in (None, caller.name, caller.account):
            mapped = f"{caller.account}, your name in YARN by the Hub's settings"
            judged = mapped if caller.account else "a new user"
            message = (
                f"This was judged for {judged}, and not for {quoted(request.submits_as)}, whose "
                "limits and access may differ."
            )
            job = replace(job, notes=(*job.notes, Advice("other_user", message)))
        return caller, replace(inquiry, job=job, own=self._charged(inquiry.own)), request.wait_id
