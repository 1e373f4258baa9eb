"""The policy as plain data with the file's keys, whether it came from TOML or from JSON."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, defstruct, field, structs

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.model.validation import about, fields_of, reading, suggestion
from jupyter_capacity.policy.rules import SETTING_NAMES, Policy, QueuePolicy, Rule
from jupyter_capacity.policy.values import KernelspecGlobs, Name, QueueGlob, QueueName, shown

VERSION = 1
MAX_RULES = 500
_MAX_FAULTS = 50

Document = dict[str, Any]
Origins = list[int | None]
"""For each rule, its index in the policy that was edited; None for a new rule."""
KeyPath = tuple[str | int, ...]

# Both tables take the fields of QueuePolicy: a rule without their defaults, the site with them.
_RuleKeys = defstruct(
    "_RuleKeys",
    [
        ("queue", Annotated[QueueGlob, about("glob of queues; absent is all")] | UnsetType, UNSET),
        ("partition", Annotated[Name, about("glob of labels; absent is all")] | UnsetType, UNSET),
        *((key.name, key.type | UnsetType, UNSET) for key in fields(QueuePolicy)),
    ],
    omit_defaults=True,
    forbid_unknown_fields=True,
)
_SiteKeys = defstruct(
    "_SiteKeys",
    [
        ("version", Annotated[Literal[1], about("the file's format")], VERSION),
        *((key.name, key.type, key.default) for key in fields(QueuePolicy)),
    ],
    forbid_unknown_fields=True,
)


class RuleDocument(_RuleKeys):  # type: ignore[misc, valid-type]
    """Overrides the keys that it sets, for the queues and partitions that it matches."""


class PolicyDocument(_SiteKeys):  # type: ignore[misc, valid-type]
    """The site's policy, with the keys of its file."""

    default_queue: Annotated[QueueName, about("selected until a user picks another")] = ""
    require_pick: Annotated[
        KernelspecGlobs, about("globs of kernelspec names that may not start without a pick")
    ] = field(default_factory=list)
    rules: Annotated[
        list[RuleDocument],
        Meta(max_length=MAX_RULES),
        about("for each key, the last matching rule that sets it wins"),
        reading(expected="a list of rules, each under [[rules]]"),
    ] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Fault:
    path: KeyPath
    """Such as `("rules", 0, "mode")`; empty when no one key is at fault."""
    message: str
    line: int | None = None

    @property
    def field(self) -> str:
        return ".".join(map(str, self.path))

    def __str__(self) -> str:
        place = [f"line {self.line}"] if self.line else []
        if len(self.path) > 1 and isinstance(self.path[1], int):
            place.append(f"rule {self.path[1] + 1}")
        return f"{', '.join(place).capitalize()}: {self.message}" if place else self.message


class InvalidPolicy(InvalidInput):
    """Every fault of a policy; the message gives the first."""

    def __init__(self, *faults: Fault, source: str = "") -> None:
        message = f"{source}: {faults[0]}" if source else str(faults[0])
        super().__init__(message, field=faults[0].field or None, code="invalid_policy")
        self.faults = faults


def default_document() -> Document:
    return structs.asdict(PolicyDocument())


def check_document(data: object) -> Document:
    """`data` with every top-level key filled in; a rule keeps only the keys that it sets."""
    if isinstance(data, dict) and "version" in data:
        # First and alone, because a newer file's other keys would only look like mistakes.
        _check_version(data["version"])
    faults: list[Fault] = []
    document = default_document() | _check_table(data, PolicyDocument, (), faults)
    document["rules"] = [
        _check_table(rule, RuleDocument, ("rules", index), faults)
        for index, rule in enumerate(document["rules"])
    ]
    if faults:
        raise InvalidPolicy(*faults)
    return document


def _check_version(version: object) -> None:
    if type(version) is int and version > VERSION:
        message = f"version is {shown(version)}, but this release reads version {VERSION}"
        raise InvalidPolicy(Fault(("version",), f"{message}; upgrade jupyter-capacity."))
    try:
        fields_of(PolicyDocument)["version"].read(version, shown)
    except InvalidInput as error:
        raise InvalidPolicy(Fault(("version",), error.message)) from None


def _check_table(table: object, shape: type[Struct], at: KeyPath, faults: list[Fault]) -> Document:
    if not isinstance(table, dict):
        what = "A rule" if at else "The policy"
        faults.append(Fault(at, f"{what} must be a table of keys, not {shown(table)}."))
        return {}
    known, checked = fields_of(shape), {}
    for key, value in table.items():
        if len(faults) >= _MAX_FAULTS:
            break
        if key not in known:
            faults.append(Fault((*at, key), _unknown_key(key, list(known))))
        elif key == "rules" and isinstance(value, list) and len(value) <= MAX_RULES:
            checked[key] = value  # The caller checks each rule, to report every fault.
        else:
            try:
                checked[key] = known[key].read(value, shown)
            except InvalidInput as error:
                faults.append(Fault((*at, key), error.message))
    return checked


def _unknown_key(key: str, known: list[str]) -> str:
    if key in fields_of(PolicyDocument):
        return f"{key} applies to the whole site; put it above the first rule."
    if key in fields_of(RuleDocument):
        return f"{key} belongs in a rule; put it under [[rules]]."
    return f"Unknown key {shown(key)}. {suggestion(key, known, 'keys')}"


def policy_of(document: Document) -> Policy:
    """The policy that a checked document describes."""

    def settings(table: Document) -> Document:
        return {name: table[name] for name in SETTING_NAMES if name in table}

    return Policy(
        defaults=QueuePolicy(**settings(document)),
        rules=tuple(
            Rule(rule.get("queue", "*"), rule.get("partition", "*"), settings(rule))
            for rule in document["rules"]
        ),
        default_queue=document["default_queue"],
        require_pick=tuple(document["require_pick"]),
    )
