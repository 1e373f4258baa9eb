"""Finds the Spark command in a script, and reads its options as spark-submit does."""

import re
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from jupyter_capacity.model.accounts import short_name
from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.verdict import Advice
from jupyter_capacity.model.wording import quoted
from jupyter_capacity.spark.commands.expansion import ASSIGNMENT, Script, Word
from jupyter_capacity.spark.settings import (
    CONF_FLAGS,
    DEDICATED_FLAGS,
    DEPLOY_MODE,
    MASTER,
    PYSPARK_SHELL,
    SITE_VARIABLES,
    VARIABLE_SETTINGS,
)

_SETTING_FLAGS = DEDICATED_FLAGS | {"--master": MASTER, "--deploy-mode": DEPLOY_MODE}
_VALUE_FLAGS = (
    *_SETTING_FLAGS,
    *CONF_FLAGS,
    *("--properties-file", "--extra-properties-file"),
    *("--archives", "--class", "--driver-class-path", "--driver-java-options"),
    *("--driver-library-path", "--exclude-packages", "--files", "--jars", "--keytab", "--name"),
    *("--packages", "--principal", "--proxy-user", "--py-files", "--remote", "--repositories"),
    "--total-executor-cores",
)
_SWITCHES = ("--load-spark-defaults", "--supervise", "--verbose", "-v")
_VARIABLES = (*VARIABLE_SETTINGS, *SITE_VARIABLES, "HADOOP_USER_NAME")

LAUNCHER = re.compile(r"!?(?:.*/)?(?:spark\d?-(submit|shell|sql)|(pyspark)\d?|spark(R))(?:\.sh)?")
# What may stand before the launcher. Anything else, such as `pip install`, only mentions it.
_WRAPPER = re.compile(
    r"sudo|nohup|setsid|time|timeout|nice|env|exec|command|%|\[.*|.*[$#]"
    r"|\++|\d[\d/:.,T+Z-]{7,40}|(INFO|DEBUG)\b.*"  # A line of a log.
    r"|[\d*][\d*/,-]{0,40}|@[a-z]+ly"  # A line of a crontab.
)
_PRINCIPAL = re.compile(r"(?!.*\.keytab$)[A-Za-z][\w.-]*(/[\w.-]+)?(@[\w.-]+)?")
_APPLICATION = re.compile(r".*\.(py|jar|r)", re.IGNORECASE | re.DOTALL)


@dataclass(slots=True)
class Command:
    settings: dict[str, Word] = field(default_factory=dict)
    """Those that its options give, after precedence."""
    spelled: dict[str, str] = field(default_factory=dict)
    """The flag that gave a setting, where it was not --conf."""
    variables: dict[str, Word] = field(default_factory=dict)
    """Those of Spark's that the script sets for it."""
    properties_file: Word | None = None
    extra_properties_files: list[Word] = field(default_factory=list)
    loads_defaults: bool = True
    """False when `properties_file` stands in for spark-defaults.conf."""
    arguments: list[Word] = field(default_factory=list)
    """The application and its own arguments."""
    has_unread_options: bool = False
    python: bool | None = None
    user: str | None = None
    notes: list[Advice] = field(default_factory=list)


def find_command(script: Script, text: str) -> Command | None:
    """The first Spark command in `text`."""
    commands = script.commands(text)
    logged_in = None
    for index, words in enumerate(commands):
        if words[0].text == "kinit" and words[-1].literal and _PRINCIPAL.fullmatch(words[-1].text):
            logged_in = short_name(words[-1].text) if len(words) > 1 else None
        if index == 0 and words[0].text.startswith("-"):
            words = [Word("spark-submit"), *words]
        if _launcher_in(words):
            exported = {name: script.variable(name, if_exported=True) for name in _VARIABLES}
            notes: list[Advice] = []
            words += _lost_continuations(list(commands), notes)
            command = read_command(words, {k: word for k, word in exported.items() if word})
            if command:
                command.notes[:0] = notes
                command.user = command.user or logged_in
            return command
    return None


def read_command(words: list[Word], variables: Mapping[str, Word]) -> Command | None:
    """None unless these are the words of a Spark command."""
    if not (found := _launcher_in(words)):
        return None
    position, launcher = found
    command = read_options(words[position + 1 :], launcher)
    command.variables = dict(variables)
    for word in words[:position]:
        if (match := ASSIGNMENT.fullmatch(word.text)) and match[1] in _VARIABLES:
            command.variables[match[1]] = Word(match[3], word.literal)
    return command


def read_options(words: list[Word], launcher: str = "submit") -> Command:
    command = Command()
    flags = _read_options(launcher, deque(words), command)
    for flag, setting in _SETTING_FLAGS.items():
        if flag in flags:
            command.settings[setting], command.spelled[setting] = flags[flag], flag
    if launcher != "submit" or (command.python is None and "--class" in flags):
        command.python = launcher == "pyspark"
    if (user := flags.get("--proxy-user") or flags.get("--principal")) and user.literal:
        command.user = short_name(user.text)
    command.properties_file = flags.get("--properties-file")
    command.loads_defaults = "--load-spark-defaults" in flags or not command.properties_file
    return command


def _lost_continuations(following: list[list[Word]], notes: list[Advice]) -> list[Word]:
    if others := sum(1 for words in following if _launcher_in(words)):
        message = f"Only the first of {others + 1} Spark commands was read."
        notes.append(Advice("several_commands", message))
    lost: list[Word] = []
    for words in following:
        if not (words[0].text.startswith("-") or _APPLICATION.fullmatch(words[0].text)):
            break
        lost += words
        message = "A line lacks its closing backslash. It was read as if it had one."
        notes.append(Advice("missing_backslash", message))
    return lost


def _launcher_in(words: list[Word]) -> tuple[int, str] | None:
    wrapped = False
    for position, word in enumerate(words):
        if ASSIGNMENT.fullmatch(word.text):
            continue
        if match := LAUNCHER.fullmatch(word.text):
            return position, match[1] or match[2] or match[3]
        wrapped = wrapped or bool(_WRAPPER.fullmatch(word.text))
        if not wrapped:
            break
    return None


def _read_options(launcher: str, words: deque[Word], command: Command) -> dict[str, Word]:
    """The flags, up to the application. Of two alike, the last wins."""
    flags: dict[str, Word] = {}
    while words:
        word = words.popleft()
        flag, equals, attached = word.text.partition("=")
        if flag in _VALUE_FLAGS:
            if not equals and (not words or words[0].text in _VALUE_FLAGS):
                raise InvalidInput(f"{flag} needs a value.")
            flags[flag] = value = Word(attached, word.literal) if equals else words.popleft()
            if flag in CONF_FLAGS:
                _read_conf(value, command)
            elif flag == "--extra-properties-file":
                command.extra_properties_files.append(value)
        elif word.text in _SWITCHES:
            flags[word.text] = word
        elif not word.literal and not _APPLICATION.fullmatch(word.text):
            _note_unread_options(word, command)
        elif launcher in ("shell", "sql"):
            continue  # spark-shell and spark-sql mix options of their own with Spark's.
        elif word.text.startswith("-") and not command.has_unread_options:
            nearest = get_close_matches(flag[:60], _VALUE_FLAGS, n=1, cutoff=0.75)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise InvalidInput(f"spark-submit has no option {quoted(flag)}.{hint}")
        else:
            _read_application([word, *words], command)
            break
    return flags


def _read_conf(value: Word, command: Command) -> None:
    key, equals, text = value.text.partition("=")
    if equals and (value.literal or not re.search("[$`]", key)):
        command.settings[key] = Word(text.strip(), value.literal)
    elif value.literal:
        raise InvalidInput(f"--conf takes key=value, not {quoted(value.text)}.")
    else:
        _note_unread_options(value, command)


def _note_unread_options(word: Word, command: Command) -> None:
    message = f"{quoted(word.text)} was not expanded, so options in it are not counted."
    command.notes.append(Advice("unexpanded_variable", message))
    command.has_unread_options = True


def _read_application(words: list[Word], command: Command) -> None:
    command.arguments = words
    if match := _APPLICATION.fullmatch(words[0].text):
        command.python = match[1].lower() == "py"
    elif words[0].text == PYSPARK_SHELL:
        command.python = True
    for word in words:
        flag = word.text.partition("=")[0]
        if flag in DEDICATED_FLAGS:
            message = (
                f"{flag} stands after the application, so the application gets it and Spark does "
                f"not. If it is meant for Spark, move it before {quoted(words[0].text)}."
            )
            command.notes.append(Advice("option_after_application", message))
