import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_capacity.policy.document import check_document
from jupyter_capacity.policy.editing import edit_text
from jupyter_capacity.policy.text import parse_text

TEXT = (Path(__file__).parents[1] / "fixtures/policy/version-1.toml").read_text(encoding="utf-8")
HEAD, GPU, ELASTIC, ETL = (f"{part.strip()}\n" for part in TEXT.split("\n\n"))
RULES = parse_text(TEXT)["rules"]


def comments_in(text):
    """Without a parser, so what only looks like a comment is left out by name."""
    return re.findall(r"#(?! not a comment|b\").*", text)


def edited(text, origins=None, **values):
    return edit_text(text, check_document(parse_text(text) | values), origins)


def test_only_changed_values_are_touched():
    rules = [RULES[0] | {"threshold_percent": 70}, RULES[1] | {"queue": "cloud"}, RULES[2]]
    expected = (
        TEXT.replace('mode = "enforce"', 'mode = "off"')
        .replace("= 80 ", "= 70 ")
        .replace('"elastic"', '"cloud"')
    )
    assert edited(TEXT, mode="off", rules=rules) == expected


def test_comments_move_and_go_with_their_rules():
    assert edited(TEXT, rules=RULES[::-1]) == "\n".join([HEAD, ETL, ELASTIC, GPU])
    assert edited(TEXT, rules=RULES[1:]) == "\n".join([HEAD, ELASTIC, ETL])
    new = "[[rules]]\nwait_seconds = 1\n"
    assert edited(TEXT, rules=[*RULES, {"wait_seconds": 1}]) == f"{TEXT}\n{new}"


def test_comments_follow_the_origins_whatever_the_rules_now_say():
    changed = RULES[0] | {"queue": "etl", "threshold_percent": 20}
    gpu = GPU.replace("root.research.*", "etl").replace("= 80 ", "= 20 ")
    assert edited(TEXT, [2, 0], rules=[RULES[2], changed]) == "\n".join([HEAD, ETL, gpu])
    replaced = edited(TEXT, [0, None, 2], rules=[RULES[0], RULES[1] | {"queue": "a"}, RULES[2]])
    assert "scale with demand" not in replaced


def test_without_origins_a_changed_rule_takes_no_comments_from_a_removed_one():
    text = edited(TEXT, rules=[RULES[1] | {"mode": "off"}, RULES[2]])
    assert comments_in(text) == [*comments_in(HEAD), "# Not for notebooks."]


def test_free_standing_comments_outlive_the_rules():
    text = "# About the file\n[[rules]]\nhidden = true\n\n# Reviewed yearly\n"
    assert comments_in(edited(text, rules=[])) == ["# About the file", "# Reviewed yearly"]


def test_a_new_file_holds_only_the_version_and_what_differs():
    assert edited("", threshold_percent=80) == "version = 1\nthreshold_percent = 80\n"


def test_comments_inside_a_changed_list_or_beside_a_removed_key_stay():
    text = 'require_pick = [\n  "a",  # first\n]  # last\n[[rules]]\n  hidden = true  # why\n'
    assert edited(text, require_pick=["b", "é"], rules=[{"mode": "off"}]) == (
        'require_pick = ["b", "é"]  # last\n# first\nversion = 1\n[[rules]]\n# why\nmode = "off"\n'
    )


AWKWARD = [
    "",
    "# only a comment",
    "rules = []  # none yet\n",
    'rules = [  # inline\n  {queue = "a", hidden = true},  # why\n]\nmode = "warn"\n',
    'require_pick = [\n  "a",  # first\n  "b",\n]  # last\n',
    "note = '''\n[[rules]]\n\n# not a comment\n'''\n  [[ 'rules' ]]\n  \"mode\" = 'Warn'",
    'note = """a = [\n\n\\""" ]"""  # after\nhidden=true#tight\n',
    '"m\\u006fde" = "warn"\n[["r\\u0075les"]]\nqueue = "a"\n',
    'require_pick = ["a]", "#b"]  # = [\n',
    HEAD,
]
prose = st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from("\n\t\"'\\#"))
overrides = {
    "mode": st.sampled_from(["enforce", "warn"]),
    "threshold_percent": st.integers(0, 100) | st.floats(0, 100),
    "hidden": st.booleans(),
    "note": prose,
}
rules = st.sampled_from(RULES) | st.fixed_dictionaries(
    {}, optional={"queue": st.sampled_from(["a", "elastic"]), **overrides}
)
documents = st.fixed_dictionaries(
    {"rules": st.lists(rules, max_size=4)},
    optional={**overrides, "require_pick": st.lists(st.sampled_from(["a", "c*"]), max_size=2)},
).map(check_document)


@settings(deadline=None, max_examples=200)
@given(st.sampled_from([TEXT, *AWKWARD]), st.lists(documents, min_size=1, max_size=2))
def test_any_series_of_saves_reads_back_and_keeps_the_comments(original, saves):
    text = original
    for document in saves:
        text = edit_text(text, document)
        assert parse_text(text) == document
    assert set(comments_in(HEAD if original == TEXT else original)) <= set(comments_in(text))
