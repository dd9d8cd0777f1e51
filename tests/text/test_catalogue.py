import ast
import gc
import pickle
import subprocess
import sys
import threading
import weakref

import pytest

from jiyi.errors import InputError, StoreError
from jiyi.text.catalogue import CATALOGUE, Phrase, joined, listed, system_reason, translated
from scripts import catalogue


def test_the_catalogue_translates_every_phrase_and_nothing_else():
    found = list(catalogue.problems(catalogue.phrases_in(catalogue.sources()), catalogue.read(CATALOGUE)))
    assert found == [], "Run `make catalogue`."


def test_no_error_that_a_person_can_meet_is_raised_in_english_alone():
    read_by_models = {catalogue.ROOT / "jiyi" / name for name in ("agent/memory_tools.py", "server/mcp.py")}
    kinds = {"JiyiError", "InputError", "StoreError", "ModelError", "UnknownFileError", "Refused", "HTTPException"}
    bare = [
        f"{path}:{node.lineno}"
        for path in catalogue.sources()
        if path not in read_by_models
        if "raise " in (source := path.read_text("utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in kinds
        if any(isinstance(one, ast.JoinedStr) or isinstance(getattr(one, "value", None), str) for one in node.args)
    ]
    assert bare == [], "Make each message a Phrase."


def test_a_phrase_is_english_until_it_is_asked_for_in_chinese():
    phrase = Phrase("{field}: {reason}", field="age", reason=Phrase("Field required"))
    assert phrase == phrase.into("en") == "age: Field required"
    assert phrase.into("zh") == "age：缺少这个字段"
    assert {type(phrase.into(language)) for language in ("en", "zh")} == {str}


@pytest.mark.parametrize("text", ["{reason} {0} {", "100%s %(x)d", "Field required"])
def test_a_value_is_neither_formatted_nor_translated(text):
    phrase = Phrase("{field}: {reason}", field=text, reason=text)
    assert (phrase, phrase.into("zh")) == (f"{text}: {text}", f"{text}：{text}")
    assert translated(text, "zh") == translated(InputError(text), "zh") == text


def test_an_error_reads_as_english_and_is_translated_with_the_errors_that_it_quotes():
    error = StoreError(joined(InputError(Phrase("Permission denied")), listed([Phrase("File exists"), "x"])))
    assert (str(error), translated(error, "zh")) == ("Permission denied File exists, x", "没有权限文件已存在、x")


def test_an_error_pickles_whatever_its_phrase_quotes():
    error = InputError(Phrase("{field}: {reason}", field="{x}", reason=threading.Lock()))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (InputError, str(error))


def test_a_phrase_does_not_keep_the_error_that_it_quotes():
    error = StoreError("down")
    phrase, kept = joined(error, "Wait."), weakref.ref(error)
    del error
    gc.collect()
    assert (phrase, kept()) == ("down Wait.", None)


def test_the_systems_reason_is_translated_if_it_is_a_common_one(tmp_path):
    with pytest.raises(FileNotFoundError) as missing:
        (tmp_path / "absent").read_text()
    assert translated(system_reason(missing.value), "zh") == "文件或文件夹不存在"
    assert translated(system_reason(OSError(5, "Input/output error")), "zh") == "Input/output error"


def test_english_never_loads_the_catalogue():
    program = (
        "import sys; from jiyi.text.catalogue import Phrase;"
        "print(Phrase('File exists').into('en'), 'babel' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "File exists False"


@pytest.fixture
def phrases(tmp_path):
    def found(source):
        (tmp_path / "source.py").write_text(source)
        return catalogue.phrases_in([tmp_path / "source.py"])

    return found


@pytest.fixture
def po(tmp_path):
    path = tmp_path / "zh.po"
    path.write_text(catalogue.HEADER + 'msgid "Hello, {name:.9}"\nmsgstr "你好，{name:.9}"\n', "utf-8")
    return path


def test_a_missing_and_a_stale_entry_are_reported(phrases, po):
    found = catalogue.problems(phrases("Phrase('Bye')"), catalogue.read(po))
    assert list(found) == ["Missing: 'Bye'", "No longer in the source: 'Hello, {name:.9}'"]


@pytest.mark.parametrize("wrong", ["你好，{who:.9}", "你好，{name}", "你好"])
def test_a_translation_with_other_placeholders_is_reported(phrases, po, wrong):
    po.write_text(po.read_text("utf-8").replace("你好，{name:.9}", wrong), "utf-8")
    [problem] = catalogue.problems(phrases("Phrase('Hello, {name:.9}', name=x)"), catalogue.read(po))
    assert "other placeholders" in problem


def test_an_update_adds_new_phrases_and_offers_a_reworded_one_its_old_translation(phrases, po):
    source = phrases("Phrase('Hello, {name:.9}!', name=x); Phrase('yes', 'a reply')")
    catalogue.update(po, source)
    updated = catalogue.read(po)
    assert updated["Hello, {name:.9}!"].string == "你好，{name:.9}"
    assert [problem.split()[0] for problem in catalogue.problems(source, updated)] == ["Reworded,", "Not"]


@pytest.mark.parametrize("source", ["Phrase(f'Hello, {name}')", "Phrase(text)", "Phrase('Hello, {name}', who=x)"])
def test_a_phrase_that_could_not_be_translated_or_filled_in_is_refused(phrases, source):
    with pytest.raises(ValueError, match=r"source\.py:1"):
        phrases(source)
