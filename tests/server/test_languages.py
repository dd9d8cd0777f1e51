import pytest

from tests.loopback.model import refusal

CHINESE = {"Accept-Language": "zh-CN"}


def told(response):
    return response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("header", "is_chinese"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", True),
        ("ZH-Hant", True),
        ("fr, en; q=0.2, zh; q=0.5", True),
        ("en;q=high, zh", True),
        ("en-US,zh", False),
        ("zh;q=0", False),
        ("zh;q=nan,;;,", False),
        ("*", False),
        ("", False),
    ],
)
def test_an_error_is_in_chinese_if_accept_language_ranks_it_above_english(served, header, is_chinese):
    response = served.client("wrong").get("/api/facts", headers={"Accept-Language": header})
    assert told(response) == ("密钥无效，或已被撤销。" if is_chinese else "The key is not known, or was revoked.")
    assert response.json()["error"]["code"] == "invalid_api_key"


def test_every_kind_of_refusal_is_translated_and_the_next_request_is_not(ming):
    assert told(ming.get("/api/nowhere", headers=CHINESE)) == "没有这个路径。"
    assert told(ming.post("/api/chat", json={"text": " "}, headers=CHINESE)) == "消息不能为空。"
    assert told(ming.post("/api/chat", json={"{x}": 1}, headers=CHINESE)) == (
        "body.text：缺少这个字段。body.{x}：不支持这个字段。"
    )
    assert told(ming.post("/api/import", content=b"[1, 2", headers=CHINESE)).startswith("无法导入“上传的文件”。")
    assert told(ming.post("/api/chat", json={"text": " "})) == "The message is empty."


@pytest.mark.parametrize("stream", [False, True])
def test_a_models_failure_is_translated_around_what_the_provider_said(model, ming, stream):
    model.default = refusal(401, "Wrong key {0} sk-abcdef")
    response = ming.post("/api/chat", json={"text": "Hello", "stream": stream}, headers=CHINESE)
    assert "不接受这个 API 密钥（401: Wrong key {0} ***）。请检查 OPENAI_API_KEY。" in response.text
