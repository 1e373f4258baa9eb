"""Finds the Spark command among pasted words, and reads its options as spark-submit does."""

import re
from collections import deque
from dataclasses import dataclass, field
from difflib import get_close_matches

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.settings import CONF_FLAGS, DEDICATED_FLAGS, FIELD_SETTINGS
from jupyter_capacity.spark.shell import Word

MASTER = "spark.master"
DEPLOY_MODE = "spark.submit.deployMode"

_SETTING_FLAGS = DEDICATED_FLAGS | {"--master": MASTER, "--deploy-mode": DEPLOY_MODE}
_PROPERTIES_FLAGS = ("--properties-file", "--extra-properties-file")
_VALUE_FLAGS = (
    *_SETTING_FLAGS,
    *CONF_FLAGS,
    *_PROPERTIES_FLAGS,
    *("--archives", "--class", "--driver-class-path", "--driver-java-options"),
    *("--driver-library-path", "--exclude-packages", "--files", "--jars", "--keytab", "--name"),
    *("--packages", "--principal", "--proxy-user", "--py-files", "--remote", "--repositories"),
    "--total-executor-cores",
)
_SWITCHES = ("--load-spark-defaults", "--supervise", "--verbose", "-v")
_VARIABLES = {
    "SPARK_EXECUTOR_MEMORY": FIELD_SETTINGS["executor_memory"],
    "SPARK_EXECUTOR_CORES": FIELD_SETTINGS["executor_cores"],
    "SPARK_DRIVER_MEMORY": FIELD_SETTINGS["driver_memory"],
    "MASTER": MASTER,
    "DEPLOY_MODE": DEPLOY_MODE,
}

_LAUNCHER = re.compile(r"!?(?:.*/)?(?:spark\d?-(submit|shell|sql)|(pyspark)\d?|spark(R))(?:\.sh)?")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
# What may stand before the launcher. Anything else, such as `pip install`, only mentions it.
_WRAPPER = re.compile(r"sudo|nohup|time|timeout|nice|env|exec|then|else|do|[!%]|\[.*|.*[$#]")
_APPLICATION = re.compile(r".*\.(py|jar|r)", re.IGNORECASE | re.DOTALL)


@dataclass(slots=True)
class Command:
    settings: dict[str, Word] = field(default_factory=dict)
    """Spark's settings, after precedence."""
    spelled: dict[str, str] = field(default_factory=dict)
    """The flag or variable that gave a setting, where it was not --conf."""
    arguments: list[Word] = field(default_factory=list)
    """The application's own."""
    python: bool | None = None
    user: str | None = None
    notes: list[Advice] = field(default_factory=list)


def read_command(commands: list[list[Word]]) -> Command:
    command = Command()
    launcher, words, variables = _find_launcher(commands, command.notes)
    flags, confs = _read_options(launcher, deque(words), command)
    for name, setting in _VARIABLES.items():
        if name in variables and setting not in confs:
            command.settings[setting], command.spelled[setting] = variables[name], name
    command.settings |= confs
    for flag, setting in _SETTING_FLAGS.items():
        if flag in flags:
            command.settings[setting], command.spelled[setting] = flags[flag], flag
    if launcher != "submit" or (command.python is None and "--class" in flags):
        command.python = launcher == "pyspark"
    user = flags.get("--proxy-user") or variables.get("HADOOP_USER_NAME")
    command.user = user.text if user and user.literal else None
    for flag in flags.keys() & _PROPERTIES_FLAGS:
        message = f"{quoted(flags[flag].text)} was not read, so sizes set there are not counted."
        command.notes.append(Advice("properties_file_not_read", message))
    return command


def _find_launcher(
    commands: list[list[Word]], notes: list[Advice]
) -> tuple[str, list[Word], dict[str, Word]]:
    """The first Spark command: its kind, the words after it, and the variables set for it."""
    if commands and commands[0][0].text.startswith("-"):
        commands = [[Word("spark-submit"), *commands[0]], *commands[1:]]
    found = [(index, at) for index, words in enumerate(commands) if (at := _launcher_in(words))]
    if not found:
        raise InvalidInput("There is no spark-submit, pyspark or spark-shell command in this text.")
    if len(found) > 1:
        message = f"Only the first of {len(found)} Spark commands was read."
        notes.append(Advice("several_commands", message))
    index, (position, launcher) = found[0]
    exported = [word for words in commands[:index] if words[0].text == "export" for word in words]
    variables = {
        match[1]: Word(match[2], word.literal)
        for word in exported + commands[index][:position]
        if (match := _ASSIGNMENT.fullmatch(word.text))
    }
    words = commands[index][position + 1 :]
    for following in commands[index + 1 :]:
        if not (following[0].text.startswith("-") or _APPLICATION.fullmatch(following[0].text)):
            break
        words += following
        message = "A line lacks its closing backslash. It was read as if it had one."
        notes.append(Advice("missing_backslash", message))
    return launcher, words, variables


def _launcher_in(words: list[Word]) -> tuple[int, str] | None:
    wrapped = False
    for position, word in enumerate(words):
        if _ASSIGNMENT.fullmatch(word.text):
            continue
        if match := _LAUNCHER.fullmatch(word.text):
            return position, match[1] or match[2] or match[3]
        wrapped = wrapped or bool(_WRAPPER.fullmatch(word.text))
        if not wrapped:
            break
    return None


def _read_options(
    launcher: str, words: deque[Word], command: Command
) -> tuple[dict[str, Word], dict[str, Word]]:
    """Flags and --conf settings, up to the application. Of two alike, the last wins."""
    flags: dict[str, Word] = {}
    confs: dict[str, Word] = {}
    may_be_past_application = False
    while words:
        word = words.popleft()
        flag, equals, attached = word.text.partition("=")
        if flag in _VALUE_FLAGS:
            if not equals and (not words or words[0].text in _VALUE_FLAGS):
                raise InvalidInput(f"{flag} needs a value.")
            value = Word(attached, word.literal) if equals else words.popleft()
            if flag in CONF_FLAGS:
                _read_conf(value, confs, command.notes)
            else:
                flags[flag] = value
        elif not word.literal and not _APPLICATION.fullmatch(word.text):
            command.notes.append(_unknown_options(word))
            may_be_past_application = True
        elif word.text in _SWITCHES or launcher in ("shell", "sql"):
            continue  # spark-shell and spark-sql mix options of their own with Spark's.
        elif word.text.startswith("-") and not may_be_past_application:
            nearest = get_close_matches(flag[:60], _VALUE_FLAGS, n=1, cutoff=0.75)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise InvalidInput(f"spark-submit has no option {quoted(flag)}.{hint}")
        else:
            _read_application([word, *words], command)
            break
    return flags, confs


def _read_conf(value: Word, confs: dict[str, Word], notes: list[Advice]) -> None:
    key, equals, text = value.text.partition("=")
    if equals:
        confs[key] = Word(text.strip(), value.literal)
    elif value.literal:
        raise InvalidInput(f"--conf takes key=value, not {quoted(value.text)}.")
    else:
        notes.append(_unknown_options(value))


def _unknown_options(word: Word) -> Advice:
    message = f"{quoted(word.text)} was not expanded, so options in it are not counted."
    return Advice("unexpanded_variable", message)


def _read_application(words: list[Word], command: Command) -> None:
    command.arguments = words
    if match := _APPLICATION.fullmatch(words[0].text):
        command.python = match[1].lower() == "py"
    for word in words:
        flag = word.text.partition("=")[0]
        if flag in DEDICATED_FLAGS:
            message = (
                f"{flag} stands after the application, so the application gets it and Spark does "
                f"not. If it is meant for Spark, move it before {quoted(words[0].text)}."
            )
            command.notes.append(Advice("option_after_application", message))
