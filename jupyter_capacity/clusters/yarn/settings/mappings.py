"""The Capacity Scheduler's queue mappings, in the legacy format and in JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec
from msgspec import Struct

from jupyter_capacity.clusters.yarn.settings.cluster import ClusterSettings, switch
from jupyter_capacity.clusters.yarn.settings.queue_rules import (
    GROUPS,
    JOB_NAME,
    SPECIFIED,
    USER,
    QueueRule,
    QueueRules,
)

_DEFAULT_PATH = "root.default"
_STOCK_RULES = {"", "user-group", "app-name"}
_TARGET_BY_POLICY = {
    "specified": SPECIFIED,
    "user": USER,
    "primaryGroup": "%primary_group",
    "secondaryGroup": "%secondary_group",
    "primaryGroupUser": f"%primary_group.{USER}",
    "secondaryGroupUser": f"%secondary_group.{USER}",
    "applicationName": "%application",
}


class _RuleJson(Struct, rename="camel"):
    type: str
    matches: str
    policy: str
    parent_queue: str = ""
    custom_placement: str = ""
    value: str = ""
    create: bool = True
    fallback_result: str = "skip"


class _RulesJson(Struct):
    rules: list[_RuleJson]


def queue_mappings(values: Mapping[str, str], cluster: ClusterSettings) -> QueueRules:
    """`values` are the scheduler's settings, by name without their prefix."""
    is_recent = cluster.release.is_3_4_or_later
    if is_recent and values.get("mapping-rule-format", "").strip() == "json":
        rules = list(_json_rules(values))
    else:
        rules = list(_legacy_rules(values, falls_back=is_recent))
    classes = {
        name.strip() for name in cluster.text("yarn.scheduler.queue-placement-rules").split(",")
    }
    if classes - _STOCK_RULES:
        rules.insert(0, QueueRule(None, depends_on="a rule class of the site's own"))
    return QueueRules(tuple(rules), switch(values.get("queue-mappings-override.enable"), False))


def _legacy_rules(values: Mapping[str, str], *, falls_back: bool) -> Iterator[QueueRule]:
    for entry in values.get("queue-mappings", "").split(","):
        match [part.strip() for part in entry.split(":")]:
            case ["u", user, target]:
                rule = QueueRule(target, None if user == USER else user, is_final=not falls_back)
                yield rule
                if falls_back:
                    yield _to_default(rule, _DEFAULT_PATH)
            case ["g", _, target]:
                yield QueueRule(target, depends_on=GROUPS)
    if values.get("queue-placement-rules.app-name", "").strip():
        yield QueueRule(None, depends_on=JOB_NAME)


def _json_rules(values: Mapping[str, str]) -> Iterator[QueueRule]:
    text = values.get("mapping-rule-json", "").strip()
    if not text:
        if values.get("mapping-rule-json-file", "").strip():
            yield QueueRule(None, depends_on="a file on the ResourceManager's host")
        return
    try:
        entries = msgspec.json.decode(text, type=_RulesJson).rules
    except (msgspec.DecodeError, RecursionError):
        yield QueueRule(None, depends_on="JSON that could not be read")
        return
    default = _DEFAULT_PATH
    for entry in entries:
        if (entry.policy, entry.type, entry.matches) == ("setDefaultQueue", "user", "*"):
            default = entry.value
            continue
        rule = _json_rule(entry, default)
        yield rule
        if entry.fallback_result == "placeDefault":
            yield _to_default(rule, default)


def _json_rule(entry: _RuleJson, default: str) -> QueueRule:
    rule = QueueRule(
        None,
        entry.matches if entry.type == "user" and entry.matches != "*" else None,
        {"user": "", "group": GROUPS}.get(entry.type, JOB_NAME),
        entry.create,
        entry.fallback_result == "reject",
    )
    if target := _TARGET_BY_POLICY.get(entry.policy):
        parent = "" if target == SPECIFIED else entry.parent_queue
        return replace(rule, target=f"{parent}.{target}" if parent else target)
    if entry.policy == "custom":
        return replace(rule, target=entry.custom_placement.replace("%default", default))
    if entry.policy == "defaultQueue":
        return _to_default(rule, default)
    return rule if entry.policy == "reject" else replace(rule, depends_on=f"a {entry.policy} rule")


def _to_default(rule: QueueRule, path: str) -> QueueRule:
    return replace(rule, target=path, creates=False, is_final=True)
