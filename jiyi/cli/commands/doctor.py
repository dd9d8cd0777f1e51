"""`jiyi doctor`: what works, and what to do about the rest."""

import typer

from jiyi.cli import options, terminal
from jiyi.cli.labels import in_locale
from jiyi.cli.opening import open_memory
from jiyi.text import Language

_WORDS: dict[Language, dict[str, str]] = {
    "en": {
        "line": "{state:<8} {part:<9} {detail}",
        "new_store": "There is none at {store} yet. It can be made there.",
        "store_works": "{store} is sound and can be written. Users: {users:,}.",
        "no_folder": "{store} cannot be made ({reason}). Set JIYI_STORE to a folder that you can write to.",
        "no_embedder": "It is off, so recall goes by keywords alone. Unset JIYI_EMBEDDINGS for better recall.",
        "not_fetched": "{name} has not been downloaded. Run `jiyi fetch`, or it comes by itself once it is needed.",
        "bad_embedder": "{error} Check JIYI_EMBEDDINGS. Until then, recall goes by keywords.",
        "offline": "None is set, so the offline model answers. Put OPENAI_API_KEY or MODEL_BASE_URL in .env.",
        "no_model": "No model is configured.",
        "no_answer": "The model did not answer.",
        "reached": "It can be reached.",
        "accepted": "It was accepted.",
        "no_key_needed": "This endpoint needs none.",
        "answers": "The model {name} answers.",
        "calls": "The model calls tools.",
        "no_calls": "The model called no tool when asked to. Memory works without; for tools, choose another model.",
    },
    "zh": {
        "line": "{state}  {part}：{detail}",
        "ok": "正常",
        "warning": "注意",
        "failed": "失败",
        "skipped": "跳过",
        "store": "存储",
        "embedder": "向量模型",
        "key": "密钥",
        "endpoint": "接口",
        "tools": "工具调用",
        "new_store": "{store} 中还没有记忆，可以在那里创建。",
        "store_works": "{store} 完好且可写，共 {users:,} 位用户。",
        "no_folder": "无法创建 {store}（{reason}）。请把 JIYI_STORE 设为可写的文件夹。",
        "no_embedder": "已关闭，只按关键词回忆。去掉 JIYI_EMBEDDINGS 设置可以回忆得更准。",
        "not_fetched": "{name} 尚未下载。可以运行 `jiyi fetch`，否则会在需要时自动下载。",
        "bad_embedder": "{error} 请检查 JIYI_EMBEDDINGS。在此之前只按关键词回忆。",
        "offline": "未设置，由离线模型回答。请在 .env 中填写 OPENAI_API_KEY 或 MODEL_BASE_URL。",
        "no_model": "未配置模型。",
        "no_answer": "模型没有回答。",
        "reached": "可以连接。",
        "accepted": "有效。",
        "no_key_needed": "这个接口不需要密钥。",
        "answers": "模型 {name} 可以回答。",
        "calls": "模型会调用工具。",
        "no_calls": "模型没有按要求调用工具。记忆不受影响；要用工具，请换一个模型。",
    },
}


def doctor(store: options.Store = None, as_json: options.Json = False) -> None:
    """Check the store, the embedder, the key, the endpoint and tool calling. It asks the model one question."""
    from jiyi.cli.checkup import findings

    words, found = in_locale(_WORDS), []
    with open_memory(store) as memory:
        for finding in findings(memory, words):
            found.append(finding)
            if not as_json:
                state, part = (words.get(name, name) for name in (finding.state, finding.part))
                terminal.say(words["line"].format(state=state, part=part, detail=finding.detail))
    if as_json:
        terminal.say_json(found)
    if any(finding.state == "failed" for finding in found):
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(doctor)
