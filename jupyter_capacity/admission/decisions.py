"""Makes a decision of a judgement, for the record and the log."""

import time

from jupyter_capacity.admission.interface import Caller, Inquiry, new_id
from jupyter_capacity.model.verdict import Judgement, result_of
from jupyter_capacity.model.wording import printable
from jupyter_capacity.records.decisions import Decision, DecisionLog

_SUBJECTS = {"start": "a kernel", "session": "a Spark session", "wait": "a job"}


def record(
    decisions: DecisionLog,
    caller: Caller,
    inquiry: Inquiry,
    judgement: Judgement,
    waited_seconds: float,
) -> None:
    verdict = judgement.verdict
    subject = _SUBJECTS[inquiry.moment] + (f" of {caller.name}" if caller.name else "")
    facts = printable(subject), verdict.code, printable(verdict.message)
    if not verdict.allowed:
        decisions.log.info("Refused %s (%s): %s", *facts)
    elif verdict.warning:
        decisions.log.warning("Starting %s anyway (%s): %s", *facts)
    decision = Decision(
        when=time.time(),
        user=caller.user,
        kernel_name=inquiry.kernel_name,
        queue=verdict.queue,
        partition=verdict.partition,
        result=result_of(allowed=verdict.allowed, warning=verdict.warning),
        outcome=verdict.outcome,
        code=verdict.code,
        message=verdict.message,
        waited_seconds=round(waited_seconds, 1),
        moment=inquiry.moment,
        account=caller.account,
        fullest_percent=judgement.fullest_percent,
        id=inquiry.id or new_id(),
    )
    decisions.add(decision)
