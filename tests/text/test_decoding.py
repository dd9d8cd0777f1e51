import json

import pytest

from jiyi.errors import InputError
from jiyi.text import decoding
from jiyi.text.decoding import decode, read_json

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
CHINESE = '{"name": "小明", "city": "郑州", "note": "今天天气怎么样？😀"}\r\n'


@pytest.mark.parametrize("encoding", [*UNICODE, "gb18030"])
@pytest.mark.parametrize("text", [CHINESE, "plain text", "我住在郑州。", "{}", ""])
def test_text_reads_the_same_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("word", ["小明", "郑州", "王鑫", "喜欢Python", "張偉住在臺北", "李婷婷"])
def test_a_short_gbk_file_comes_out_right(word):
    text = f'{{"name": "{word}"}}'
    assert decode(text.encode("gbk")) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-be", "gb18030"])
def test_a_byte_order_mark_is_not_part_of_the_text(encoding):
    assert decode(f"\ufeff{CHINESE}".encode(encoding)) == CHINESE


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("big5", text) for text in ("你好，我叫小明，我住在台北。", "台中", "今天天氣怎麼樣")),
        *(("cp1252", text) for text in ("café", "Zürich", "São Paulo", "It’s 20 °C", "“Hi” – 5 €")),
        *(("utf-16-le", text) for text in ("plain text", "我住在郑州。")),
    ],
)
def test_another_encoding_is_refused_and_not_read_as_nonsense(encoding, text, caplog):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        decode(f'{{"note": "{text}"}}'.encode(encoding))
    assert caplog.records == []


@pytest.mark.parametrize("text", ["Иван", "Ελλάδα", "שלום", "Łódź", "e\u0301", "こんにちは", "Größe"])
def test_utf8_in_other_scripts_stays_utf8(text):
    assert decode(text.encode()) == text


def test_utf8_that_is_cut_anywhere_keeps_what_came_before():
    data = CHINESE.encode()
    for end in range(len(data)):
        assert CHINESE.startswith(decode(data[:end]).rstrip("\ufffd")), end


@pytest.mark.parametrize("data", [bytes(range(256)) * 4, b"\0" * 64, CHINESE.encode().replace(b"\xa4", b"\xff", 1)])
def test_binary_or_damaged_bytes_are_refused(data):
    with pytest.raises(InputError, match="It is not"):
        decode(data)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{\n"a": 1,\n"b": ', r"is not valid JSON \(line 3\)"),
        ("[" * 101 + "]" * 101, "is nested more than 100"),
        ("[" * 100_000 + "]" * 100_000, "is nested more than 100"),
        ("1" * 5000, "holds a number"),
    ],
    ids=["cut", "deep", "very deep", "digits"],
)
def test_bad_json_is_refused_by_name(tmp_path, content, complaint):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(InputError, match=r"a\.json " + complaint):
        read_json(tmp_path / "a.json")


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_json(tmp_path / "a.json")
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(decoding.MAX_BYTES + 1)
    with pytest.raises(InputError, match="256 MB"):
        read_json(tmp_path / "a.json")


def test_json_is_read_in_gbk(tmp_path):
    (tmp_path / "a.json").write_bytes(CHINESE.encode("gb18030"))
    assert read_json(tmp_path / "a.json") == json.loads(CHINESE)


def test_a_stray_nul_does_not_make_ascii_pass_for_utf16():
    text = "MODEL_NAME=m\n\n\nOPENAI_API_KEY=sk-\0secret\n"
    assert decode(text.encode()) == text
