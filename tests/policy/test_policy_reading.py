import json
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import jsonschema
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_capacity.model.errors import InvalidInput
from jupyter_capacity.policy.document import (
    MAX_RULES,
    InvalidPolicy,
    PolicyDocument,
    check_document,
)
from jupyter_capacity.policy.globs import QueueGlobs
from jupyter_capacity.policy.rules import SETTING_NAMES, Policy, QueuePolicy, Rule
from jupyter_capacity.policy.state import load_policy
from jupyter_capacity.policy.text import MAX_FILE_BYTES, decode, parse_text
from tests.support.policy_files import write_policy

GLOB_PARTS = ["*", "?", ".", "ab", "c", "team", "7", "root", "[a-c]", "[!x]", "[", "]"]
VERSION_1 = Path(__file__).parents[1] / "fixtures/policy/version-1.toml"
TEXT = VERSION_1.read_text(encoding="utf-8")


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "policy.toml"
        write_policy(path, content)
        return load_policy(path)

    return load


def test_the_version_1_file_opens():
    policy = load_policy(VERSION_1)
    note = "Besoin d'aide ? Écrivez à l'équipe."
    site = QueuePolicy(
        "enforce", 92.5, 10, "refuse", "allow", False, note, "mailto:platform@example.org"
    )
    assert policy.defaults == site
    assert policy.default_queue == "root.analytics.adhoc"
    assert [policy.needs_pick(name) for name in ("spark_r", "dask", "python3")] == [
        True,
        True,
        False,
    ]
    assert policy.for_queue("root.research.vision", "gpu") == QueuePolicy(
        "enforce", 80, 0, "refuse", "refuse", False, "Book GPUs ahead.", "https://example.org/gpus"
    )
    assert policy.for_queue("root.elastic", "") == replace(site, mode="warn", when_unknown="allow")
    assert policy.for_queue("root.etl", "").hidden
    assert policy.for_queue("root.etl", "gpu") == site


def test_a_missing_or_empty_file_is_the_default_policy(load, tmp_path):
    assert load_policy(tmp_path / "absent.toml") == load("") == Policy()
    assert Policy().defaults == QueuePolicy("enforce", 95, 6, "allow", "warn")


def test_a_folder_is_not_a_policy(tmp_path):
    with pytest.raises(InvalidInput, match="cannot be read: Not a regular file"):
        load_policy(tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(TEXT.encode("utf-8-sig"), id="bom"),
        pytest.param(TEXT.replace("\n", "\r\n").encode("utf-16"), id="notepad unicode"),
        pytest.param(TEXT.encode("cp1252"), id="windows-1252"),
        pytest.param(TEXT.replace("\n", "\r\n"), id="crlf"),
        pytest.param(TEXT.replace("\n", "\r"), id="cr"),
        pytest.param(TEXT.replace("\n", " \t\n\n").strip(), id="blank lines"),
        pytest.param(TEXT.replace('"enforce"', '"Enforce"'), id="capital"),
    ],
)
def test_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load_policy(VERSION_1)


@pytest.mark.parametrize(
    ("queue_glob", "queue", "matches"),
    [
        ("root.research.*", "root.research.vision", True),
        ("root.research.*", "research.vision", True),
        ("root.research.*", "root.research", False),
        ("root.research", "root.research.vision", False),
        ("research.*", "root.research.vision", True),
        ("research.*", "root.old.research.vision", False),
        ("vision", "root.research.vision", True),
        ("root.vision", "root.research.vision", False),
        ("*.vision", "root.vision", True),
        ("Vision", "root.research.vision", False),
        ("r*", "root.etl", False),
        ("root*", "root.etl", True),
        ("root*", "etl", True),
    ],
)
def test_a_rule_names_a_queue_as_people_do(queue_glob, queue, matches):
    assert applies(Rule(queue_glob), queue, "") is matches


@pytest.mark.parametrize(
    ("glob", "matched"), [("", [""]), ("default", [""]), ("g*", ["gpu"]), ("*", ["", "gpu"])]
)
def test_a_rule_names_a_partition(glob, matched):
    assert [
        name for name in ("", "gpu") if applies(Rule(partition=glob), "root.a", name)
    ] == matched


def test_the_last_match_wins_for_each_key_and_a_ceiling_only_tightens(load):
    policy = load(
        '[[rules]]\nthreshold_percent = 50\nmode = "warn"\n'
        '[[rules]]\nqueue = "a"\nthreshold_percent = 70'
    )
    assert policy.for_queue("root.a", "") == QueuePolicy("warn", 70)
    tightened = replace(policy, threshold_ceiling=60)
    assert tightened.for_queue("root.a", "").threshold_percent == 60
    assert tightened.for_queue("root.b", "").threshold_percent == 50


FAULTS = {
    "\ntreshold = 80": 'Line 2: Unknown key "treshold". Did you mean threshold_percent?',
    "Mode = 'warn'": 'Line 1: Unknown key "Mode". Did you mean mode?',
    "# mode = 1\nnote = '''\nmode = 2'''\n'mode' = 3": 'Line 4: mode must be "enforce", "warn" or',
    "threshold_percent = '80'": 'threshold_percent must be a number from 0 to 100, not "80".',
    "threshold_percent = 101": "from 0 to 100, not 101.",
    "threshold_percent = true": "from 0 to 100, not true.",
    "wait_seconds = nan": "from 0 to 3600, not nan.",
    "contact_url = 'javascript:alert(1)'": "must be an https://, http:// or mailto: address",
    "require_pick = 'spark'": 'must be a list such as ["spark_*"]',
    "require_pick = ['a', 1]": 'a list such as ["spark_*"], not one that holds 1.',
    f"require_pick = ['{'a' * 501}']": "Each entry of require_pick must be at most 500 characters.",
    f"note = '{'a' * 2001}'": "note must be at most 2,000 characters.",
    "version = true": "version must be 1, not true.",
    "default_queue = 'a.*'": "must name one queue",
    "new_key = 1\nversion = 2": "Line 2: version is 2, but this release reads version 1; upgrade",
    "[[rules]]\nhidden = true\n[[rules]]\nhidden = 1": "Line 4, rule 2: hidden must be true or",
    "rules = [\n{hidden = true},\n{hidden = 1}]": "Line 3, rule 2: hidden must be true or",
    "[[rules]]\nversion = 1": "Line 2, rule 1: version applies to the whole site",
    "[[rules]]\nqueue = 'a, b'": "queue must be one name",
    "queue = 'a'": "Line 1: queue belongs in a rule",
    "\n[rules]\nqueue = 'a'": "Line 2: rules must be a list of rules, each under [[rules]]",
    "[[rule]]": "Did you mean rules?",
    "\n\nmode = warn": "Line 3: Not valid TOML (Invalid value): 'mode = warn'",
    "mode = 'warn'\nmode = 'off'": "Line 2: Not valid TOML",
    "note = '''open\n": "Line 1: Not valid TOML",
    "[[rules]]\n" * (MAX_RULES + 1): "rules has 501 entries; the limit is 500.",
    "#" * (MAX_FILE_BYTES + 1): "larger than the limit of 256 KiB",
    "rules = " + "[" * 100_000: "nested",
    "x = {" + '"a" . ' * 40_000 + "a = 1}": "Line 1: This is not a policy key.",
    "# mode = 1\nnote = '''\nmode = 2\n'''\nmode = 3": "Line 5: mode must be",
    "a." * 100_000 + "a = 1": "Line 1: This is not a policy key.",
    "a." * 10 + "a = 1": "Line 1: This is not a policy key.",
    "#" + "a." * 30 + "\n" + "a." * 30 + "a = 1": "Line 2: This is not a policy key.",
    "#" + "a." * 30 + "\nmode = ": "Line 2: Not valid TOML",
    "version = " + "9" * 10_000: "Line 1",
}


@pytest.mark.parametrize(("text", "expected"), FAULTS.items(), ids=lambda text: text[:30])
def test_a_fault_is_named_with_its_place(load, text, expected):
    with pytest.raises(InvalidInput) as raised:
        load(text)
    assert "policy.toml: " in raised.value.message
    assert expected in raised.value.message


def test_every_fault_is_reported_with_its_path():
    rules = [{"hidden": True}, {"mode": None, "note": "\ud800"}, 3]
    with pytest.raises(InvalidPolicy) as raised:
        check_document({"rules": rules, "wait_seconds": 10**400})
    fields = [fault.field for fault in raised.value.faults]
    assert fields == ["wait_seconds", "rules.1.mode", "rules.1.note", "rules.2"]


def test_a_checked_document_passes_through_its_struct_and_schema_unchanged():
    document = parse_text(TEXT)
    sent = json.loads(msgspec.json.encode(msgspec.convert(document, PolicyDocument)))
    jsonschema.validate(sent, msgspec.json.schema(PolicyDocument))
    assert repr(check_document(sent)) == repr(document)


def check_or_explain(read):
    try:
        document = read()
    except InvalidPolicy as error:
        document = None
        message = error.message
    if document is None:
        assert message.isprintable()
        assert len(message) < 1000
    else:
        assert check_document(json.loads(json.dumps(document, allow_nan=False))) == document


splices = st.tuples(
    st.integers(0, len(TEXT)),
    st.integers(0, 30),
    st.binary(max_size=8) | st.text("[]{}\"'=.,#\n\\ 1-:e", max_size=8).map(str.encode),
)


@settings(deadline=None, max_examples=300)
@given(st.lists(splices, max_size=4))
def test_no_damage_to_a_file_gives_a_traceback(damage):
    data = TEXT.encode()
    for start, length, inserted in damage:
        data = data[:start] + inserted + data[start + length :]
    check_or_explain(lambda: parse_text(decode(data)))


keys = st.sampled_from(
    [*SETTING_NAMES, "version", "rules", "queue", "partition", "default_queue", "require_pick"]
) | st.text(max_size=5)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@settings(deadline=None, max_examples=200)
@given(st.dictionaries(keys, values, max_size=3))
def test_no_json_gives_a_traceback(data):
    check_or_explain(lambda: check_document(data))


@pytest.mark.parametrize("quote", ['"', "'", '"""'])
def test_notes_and_comments_may_hold_many_dots(quote):
    dotted = ".".join(["team"] * 40)
    document = parse_text(f"# {dotted}\nnote = {quote}{dotted}{quote}\n")
    assert document["note"] == dotted


def applies(rule, queue, partition):
    return not Policy(rules=(rule,)).unmatched_rules([(queue, partition)])


@given(
    st.lists(st.lists(st.sampled_from(GLOB_PARTS), min_size=1, max_size=5).map("".join)),
    st.lists(st.sampled_from(["ab", "abc", "team7", "root"]), min_size=1, max_size=3),
)
def test_the_index_of_globs_finds_what_trying_each_one_finds(globs, names):
    path = ".".join(names)

    def matches(glob):
        full = [f"root.{path}"] if "." in glob or glob.startswith("root") else []
        return any(fnmatchcase(name, glob) for name in (path, names[-1], *full))

    assert QueueGlobs(globs).matching(f"root.{path}") == set(filter(matches, globs))
