"""The plain cause in the diagnostics of a failed application, which are mostly Java traces.

A cause is named only where the text shows it. Otherwise its most telling line is quoted.
"""

import re

from jupyter_capacity.model.problem import Problem
from jupyter_capacity.spark.diagnosis.losses import HEAP_RAN_OUT, KILLED_BY_YARN, VIRTUAL_LIMIT

_QUOTED_CHARACTERS = 300
_READ_CHARACTERS = 64 * 1024

_LOGS = "Its log has more: follow the application's link."
_TELL = "Tell the cluster's administrator."
_DENIED = r"does not have permission to submit|cannot submit applications to queue"
# The first match wins. Each pattern's groups fill its sentence.
_CAUSES = {
    _DENIED: "Its queue does not admit this account. Pick another, or ask for access.",
    r"(?m)^User (\S{1,100}) not found": (
        "The nodes refuse the account {}, because it does not exist there, so the driver never "
        f"started. {_TELL}"
    ),
    r"Requested user (\S{1,100}) is (?:not whitelisted|banned)|Running as (root) is not allowed": (
        "The nodes refuse the account {} (min.user.id or banned.users), so the driver never "
        f"started. {_TELL}"
    ),
    r"(?:create|Directory) (?:directory )?(\S{0,200}/usercache/[^/\s]{1,100})"
    r".{0,300}(?:Permission denied|needs to be owned|not owned)": (
        f"A node cannot write to your folder {{}} (permission denied). {_TELL}"
    ),
    r"Max number of executor failures \((\d{1,9})\) reached": (
        f"Spark gave up after losing {{}} executors. {_LOGS}"
    ),
    r"(?:NS|DS|Disk)QuotaExceededException": "A storage quota is used up. Delete some files.",
    r"No space left on device": f"A node's disk is full. {_TELL}",
    r"Unauthorized request to start container\.\s*This token is expired": (
        f"A node took its container for expired, as happens when the clocks differ. {_TELL}"
    ),
    r"(?i)token .{0,500}(?:is expired|has expired|can't be found in cache)": (
        "Its credentials have expired. Log in again with kinit, and start a new session."
    ),
    r"Could not find or load main class (org\.apache\.spark\.\S{1,200})": (
        "The nodes lack the class {}. Check spark.yarn.jars and spark.yarn.archive."
    ),
    r'Cannot run program "([^"\n]{1,200})"': (
        "The nodes cannot run {}. Check that it is installed there, or shipped with the job."
    ),
    r"Failed to connect to driver": (
        "The cluster could not connect back to this kernel. Check spark.driver.host and any "
        "firewall between them."
    ),
    r"Could not execute broadcast in|Futures? timed out after(?s:.{0,2000}?)BroadcastExchange": (
        "A broadcast timed out. Raise spark.sql.broadcastTimeout, or set "
        "spark.sql.autoBroadcastJoinThreshold to -1."
    ),
    r"Futures? timed out after(?s:.{0,1000}?)ApplicationMaster\.runDriver": (
        "Its driver did not build a Spark session in time (spark.yarn.am.waitTime)."
    ),
    r"AM Container .{0,200}exitCode: -100\b(?s:.{0,300}?)released on a \*lost\* node": (
        "The node that ran its driver was lost. Try again."
    ),
}
_MISSING_FILE = re.compile(
    r"File does not exist: (\S{1,200})|FileNotFoundException: File (\S{1,200}) does not exist"
)
# These are the nodes' own, and go missing as the effect of some other fault.
_NODE_FILE = re.compile(r"/(usercache|appcache|nmPrivate|filecache)/")
_PROGRAM_STATUS = re.compile(r"User application exited with (?:status )?(\d{1,3})")
_EXCEPTION = re.compile(
    r"(?:\b(?:[a-z]\w{0,50}\.){1,12}|^)([A-Z]\w{0,80}(?:Exception|Error)): (.+)", re.MULTILINE
)
_FRAME = re.compile(r"^\s*(?:at \S+\(.*\)|\.\.\. \d+ more).*$", re.MULTILINE)
_EXIT_STATUS = re.compile(r"AM Container for \S+ exited with +exitCode: (-?\d{1,9})")
_STDERR = re.compile(r"Last \d+ bytes of stderr :\n(.*?)(?:\nFor more detailed|\Z)", re.DOTALL)
_STAMP = re.compile(r"^(?:Failing this attempt\.\s*)?(?:Diagnostics: ?)?(?:\[[\d :.-]{10,30}\])?")
_SAYS_NOTHING = re.compile(
    r"Application (\S+ )?(failed \d+ times|initialization failed)|main : |For more detailed|SLF4J|"
    r"\.? ?Failing th|Exception from container-launch|Container (id:|exited with|killed on)|"
    r"Exit code:|Last \d+ bytes|Shell (error )?output|Stack trace:|Driver stacktrace|log4j:|"
    r"Error: (A fatal exception|Could not create the Java)|Picked up |"
    r"\S+ \S+ (INFO|WARN) |Getting exit code|Creating |Writing |Launching "
)
_SECRET = re.compile(
    r"(?i)((?:password|pwd|secret|token)\w{0,20}=|://[^\s:/@]{1,80}:(?=[^\s/@]{1,200}@))[^\s&;,@]+"
)
_IN_EXECUTOR = re.compile(r"Lost task|ExecutorLostFailure|Lost executor|executor failures")
_IN_DRIVER = re.compile(r"AM Container|User class threw")


def why_it_failed(diagnostics: str) -> Problem:
    text = diagnostics[:_READ_CHARACTERS]
    if VIRTUAL_LIMIT.search(text):
        return Problem(
            "killed_for_memory",
            "The application failed because YARN killed one of its containers for passing the "
            "limit on virtual memory, which more memory seldom cures. Ask the cluster's "
            "administrator about yarn.nodemanager.vmem-check-enabled and vmem-pmem-ratio.",
        )
    if KILLED_BY_YARN.search(text):
        return Problem(
            "killed_for_memory",
            "The application failed because YARN killed one of its containers for using more "
            f"memory than was asked for. {_cure('memoryOverhead', text)}",
        )
    if HEAP_RAN_OUT.search(text):
        return Problem(
            "killed_for_memory",
            "The application failed because a heap ran out (OutOfMemoryError). "
            f"{_cure('memory', text)}",
        )
    return Problem("failed", f"The application failed. {_named_cause(text) or _quoted_cause(text)}")


def was_denied(diagnostics: str) -> bool:
    return bool(re.search(_DENIED, diagnostics[:_READ_CHARACTERS]))


def quote(diagnostics: str) -> str:
    text = _short(_FRAME.sub("", diagnostics[:_READ_CHARACTERS]))
    return f"YARN says: {text}" if text else "YARN gives no reason."


def _cure(name: str, text: str) -> str:
    """An executor's fault reaches YARN inside the driver's exception, so it is looked for first."""
    if _IN_EXECUTOR.search(text):
        return f"Raise spark.executor.{name}."
    if _IN_DRIVER.search(text):
        return f"Raise spark.driver.{name} (in client mode, spark.yarn.am.{name})."
    return f"YARN does not say whether that was the driver or an executor. {_LOGS}"


def _named_cause(text: str) -> str | None:
    for pattern, sentence in _CAUSES.items():
        if found := re.search(pattern, text):
            return sentence.format(*filter(None, found.groups()))
    missing = _MISSING_FILE.search(text)
    if missing and not _NODE_FILE.search(path := missing[1] or missing[2]):
        return f"A file that it needs, {path}, does not exist on the cluster."
    return None


def _quoted_cause(text: str) -> str:
    printed, status = _STDERR.search(text), _EXIT_STATUS.search(text)
    exceptions = _EXCEPTION.findall(text)
    if exceptions and not _NODE_FILE.search(exceptions[-1][1]):
        name, message = exceptions[-1]
        lead = "The last error that it wrote is" if printed else "The root cause is"
        (first_name, first), last = exceptions[0], f"{lead} {name}: {_short(message)}"
        is_plain = printed or message in first or first.startswith("Job aborted")
        return last if is_plain else f"{first_name}: {_short(first).rstrip('.')}. {last}"
    if program := _PROGRAM_STATUS.search(text):
        return f"Its program ended with exit status {program[1]}. {_LOGS}"
    # YARN's own codes are negative. With those the driver may never have run, and has no log.
    if status and not status[1].startswith("-"):
        lines = _telling_lines(printed[1] if printed else text)
        last = f"The last thing that it wrote is: {_short(lines[-1])}" if lines else _LOGS
        return f"Its driver ended with exit status {status[1]}. {last}"
    return quote(" ".join(_telling_lines(text)) or text)


def _telling_lines(text: str) -> list[str]:
    lines = (_STAMP.sub("", line.strip()).strip() for line in _FRAME.sub("", text).splitlines())
    return [line for line in lines if line and not _SAYS_NOTHING.match(line)]


def _short(text: str) -> str:
    text = _SECRET.sub(r"\1***", " ".join(text.split()))
    return f"{text[:_QUOTED_CHARACTERS]}..." if len(text) > _QUOTED_CHARACTERS else text
