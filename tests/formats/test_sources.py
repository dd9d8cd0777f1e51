import io
import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.formats import ImportStoppedError, import_file
from jiyi.formats.cursor import as_utf8
from jiyi.formats.sources import CHUNK
from tests.formats.samples import chatgpt, claude, encoded, load, texts, zipped

SPLIT = {
    "export/conversations-001.json": [chatgpt("two", name="b")],
    "export/conversations-000.json": [chatgpt("one", name="a")],
    "export/user.json": {"name": "Someone"},
    "export/chat.html": b"<html>",
    "__MACOSX/export/._conversations-000.json": b"\0\5",
}


def test_a_zip_of_split_files_is_read_in_order(memory):
    assert load(memory, zipped(SPLIT)).skipped == {"other_file": 3}
    assert texts(memory) == ["one", "two"]


def test_a_folder_reads_as_its_zip_does(memory, tmp_path):
    for name, data in SPLIT.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(data))
    import_file(memory, tmp_path / "in", user="ming")
    assert texts(memory) == ["one", "two"]


def test_files_are_recognised_by_content_whatever_their_names(memory):
    report = load(memory, zipped({"a.json": [claude("hello")], "b.json": {"city": "郑州"}, "c.json": {"x": 1}}))
    assert (report.formats, report.skipped) == (["claude", "user_profile"], {"other_file": 1})


def test_a_stream_that_cannot_seek_is_read(memory):
    class Pipe(io.BytesIO):
        def seekable(self):
            return False

    import_file(memory, Pipe(zipped(SPLIT)), user="ming")
    assert texts(memory) == ["one", "two"]


@pytest.mark.parametrize("pack", [bytes, lambda data: zipped({"conversations.json": data})], ids=["plain", "zip"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk"])
def test_any_encoding_reads_the_same_even_where_it_first_shows_late(memory, encoding, pack):
    said = ["hello", "我住在郑州，喜欢吃火锅。"]
    conversation = {"title": "x" * (CHUNK + 7)} | chatgpt(*said)
    load(memory, pack(json.dumps([conversation], ensure_ascii=False, indent=1).replace("\n", "\r\n").encode(encoding)))
    assert texts(memory) == said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize("size", range(21, 25))
def test_a_head_that_ends_within_a_character_is_judged_right_and_no_more_is_read(encoding, size):
    text = json.dumps(["郑州", "火锅😀好吃" * 99], ensure_ascii=False)
    stream = io.BytesIO(text.encode(encoding))
    pieces = as_utf8(iter(lambda: stream.read(size), b""))
    first = next(pieces)
    assert stream.tell() == 2 * size
    assert (first + b"".join(pieces)).decode() == text


@given(st.lists(st.sampled_from(["\\", "ud83d", "\ud83d", "\ude00", "😀", "中", "a", '"'])), st.integers(1, 20))
def test_half_an_emoji_is_replaced_wherever_the_chunks_end(pieces, size):
    data = json.dumps("".join(pieces)).encode()
    mended = b"".join(as_utf8(data[start : start + size] for start in range(0, len(data), size)))
    assert json.loads(mended) == "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


BROKEN = {
    "is empty": lambda: b" \n",
    "line 3": lambda: b'[\n{"mapping":\n{]',
    "not valid JSON": lambda: b"[] []",
    "cut short: its JSON": lambda: b'[{"mapping": {"a": ',
    "not a ChatGPT": lambda: b'{"a": [1]}',
    "not a text file": lambda: b"\x89PNG" + bytes(range(256)) * 9,
    "100 levels": lambda: b"[" * 10**6,
    "limit of 32 MB": lambda: b"[" + b"\n" * 2**26,
    "1,000,000 parts": lambda: b'[{"mapping": {"a": [' + b"0," * 10**6 + b"0]}}]",
    "ZIP bomb": lambda: zipped({"conversations.json": b" " * 2**25}),
    "ZIP is damaged": lambda: zipped(SPLIT)[:-40],
    "no JSON file": lambda: zipped({"a.txt": b"a"}),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(memory, cause):
    with pytest.raises(ImportStoppedError, match=f"{cause}.*Nothing was added"):
        load(memory, BROKEN[cause]())


def test_a_missing_file_is_named(memory):
    with pytest.raises(ImportStoppedError, match=r"nowhere\.zip cannot be imported\. No such file"):
        import_file(memory, "nowhere.zip")


def test_a_file_that_is_cut_short_keeps_its_whole_conversations_and_says_so(memory):
    data = encoded([chatgpt("one", "ok", name="a"), chatgpt("two", name="b")])
    with pytest.raises(ImportStoppedError, match=r"cut short.*kept \(messages 2\)"):
        load(memory, data[:-30])
    assert load(memory, data).added == {"messages": 1}


def test_the_error_of_a_stopped_import_pickles_with_its_report(memory):
    with pytest.raises(ImportStoppedError) as stopped:
        import_file(memory, "{nowhere}.zip")
    copy = pickle.loads(pickle.dumps(stopped.value))
    assert (str(copy), copy.report) == (str(stopped.value), stopped.value.report)
