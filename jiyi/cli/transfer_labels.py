"""What `jiyi import` and `jiyi export` say, in each language."""

from jiyi.cli.labels import in_locale
from jiyi.text import Language

_NAMES = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "langchain": "LangChain",
    "chat_history": "chat_history.json",
    "user_profile": "user_profile.json",
}

LABELS: dict[Language, dict[str, str]] = {
    "en": {
        "imported": "Added from {formats}: messages {messages:,}, facts {facts:,}, summaries {summaries:,},"
        " traces {traces:,}.",
        "masked": "Secrets masked: {count:,}.",
        "split": "Long messages stored in parts: {count:,}.",
        "skipped": "Skipped:",
        "known": "already imported or already here",
        "heard": "said in that session before, and perhaps forgotten since",
        "forgotten": "forgotten",
        "other_branch": "edited or regenerated, so no longer shown",
        "hidden": "system prompts, reasoning and other text that is not part of the conversation",
        "tool": "tool calls and their results",
        "no_text": "no text, such as a picture alone",
        "do_not_remember": 'in conversations marked "do not remember"',
        "other_user": "another user's",
        "other_file": "other files",
        "malformed": "not in the format's shape",
        "unknown_type": "of a type that this version of jiyi does not know",
        "restorable": "What was forgotten has been left out. To bring it back, run this again with --restore.",
        "progress": "Messages: {count:,}",
        "interrupted": "Stopped. What was imported is kept; run the same command to go on.",
        "exported": "Wrote {file}: users {user:,}, sessions {session:,}, messages {message:,}, facts {fact:,},"
        " traces {trace:,}.",
        "no_user": "Nothing is stored for the user {user}. Name another with --user, or give --all.",
    },
    "zh": {
        "imported": "已从 {formats} 导入：消息 {messages:,} 条，事实 {facts:,} 条，摘要 {summaries:,} 份，"
        "轨迹 {traces:,} 条。",
        "masked": "已遮盖 {count:,} 处敏感信息。",
        "split": "{count:,} 条超长消息已分段保存。",
        "skipped": "已跳过：",
        "known": "已导入过或已存在",
        "heard": "该会话中说过，之后可能已被遗忘",
        "forgotten": "已被遗忘",
        "other_branch": "已被编辑或重新生成，不再显示",
        "hidden": "系统提示、推理过程等不属于对话的内容",
        "tool": "工具调用及其结果",
        "no_text": "没有文字，例如只有图片",
        "do_not_remember": "所在对话标记为“不要记住”",
        "other_user": "属于其他用户",
        "other_file": "其他文件",
        "malformed": "不符合该格式",
        "unknown_type": "当前版本的 jiyi 不认识的类型",
        "restorable": "已被遗忘的内容没有导入。如需恢复，请加上 --restore 再运行一次。",
        "progress": "消息：{count:,}",
        "interrupted": "已中止。已导入的内容会保留；再次运行同一命令即可继续。",
        "exported": "已写入 {file}：用户 {user:,} 个，会话 {session:,} 个，消息 {message:,} 条，事实 {fact:,} 条，"
        "轨迹 {trace:,} 条。",
        "no_user": "用户 {user} 没有任何记忆。请用 --user 指定其他用户，或使用 --all。",
    },
}


def transfer_labels() -> dict[str, str]:
    return _NAMES | in_locale(LABELS)
