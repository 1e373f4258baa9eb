import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_capacity.model.text import decode_text

ANY_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\ufeff\0"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=ANY_TEXT)
def test_unicode_reads_back_exactly(encoding, text):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["é", "Ünï©ødé€", 'note = "—“x” €5"', "# Größe\r\n" * 50])
def test_short_and_odd_texts_are_not_misread(text, encoding):
    assert decode_text(text.encode(encoding)) == text


def test_a_line_added_in_another_encoding_leaves_the_rest_readable():
    assert decode_text("a = 1\n".encode("utf-8-sig") + "# é".encode("cp1252")) == "a = 1\n# é"


@given(st.binary())
def test_bytes_of_an_unknown_encoding_leave_ascii_intact(comment):
    assert decode_text(b"a = 1 # " + comment).startswith("a = 1 # ")
