import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_capacity.model.text import decode_text

PRINTABLE = st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("\r\n\t"))
RULE = '[[rules]]\nqueue = "root.research.*"\nthreshold_percent = 80\n\n'
NOTES = [
    ("cp1252", "Besoin d'aide ? Écrivez à l'équipe."),
    ("cp1252", "—“x” €5"),
    ("cp1252", "Größe"),
    ("cp1250", "Potřebujete více místa? Napište týmu."),
    ("cp1251", "Спросите Ивана"),
    ("koi8-r", "Нужно больше места? Напишите команде платформы."),
    ("gbk", "联系我们"),
    ("big5", "需要更多資源請聯絡平台團隊"),
    ("shift_jis", "プラットフォームチームに連絡してください"),
    ("euc_kr", "플랫폼 팀에 문의하세요"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@settings(deadline=None)
@given(text=PRINTABLE)
def test_utf_8_reads_back_exactly(encoding, text):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("rules", [0, 10, 4000])
@pytest.mark.parametrize(("legacy", "note"), NOTES)
def test_one_note_is_read_however_much_ascii_comes_before_it(legacy, note, rules):
    text = f'{RULE * rules}note = "{note}"\r\n'
    for encoding in (legacy, "utf-8", "utf-16", "utf-32"):
        assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["é", "pässword", "a+AOk-b", "~{<:Ky~}", "GIF89a", "%PDF-1"])
def test_a_password_is_not_taken_for_another_format(text):
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["é", "Ünï©ødé€", "# Größe\r\n" * 50])
def test_short_and_odd_texts_are_not_misread(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_utf_8_is_read_without_the_detector(monkeypatch):
    monkeypatch.delattr("chardet.detect")
    assert decode_text("# Größe".encode()) == "# Größe"


def test_a_line_added_in_another_encoding_leaves_the_rest_readable():
    assert decode_text("a = 1\n".encode("utf-8-sig") + "# é".encode("cp1252")) == "a = 1\n# é"


@settings(deadline=None)
@given(st.binary().filter(lambda data: b"\0" not in data))
def test_bytes_of_an_unknown_encoding_leave_ascii_intact(comment):
    assert decode_text(b"a = 1 # " + comment).startswith("a = 1 # ")
