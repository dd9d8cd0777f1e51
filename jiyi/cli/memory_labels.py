"""What `jiyi memory` and `jiyi sessions` say, in each language."""

from jiyi.cli.labels import in_locale, labels
from jiyi.text import Language

LABELS: dict[Language, dict[str, str]] = {
    "en": {
        "facts": "Id|Kind|Since|Fact",
        "history": "Id|Kind|Since|Until|Fact",
        "hits": "Id|From|Date|Score|Text",
        "sessions": "Rounds|Last active|Session",
        "no_facts": "No facts are stored for {user}.",
        "no_hits": "Nothing was found.",
        "no_sessions": "{user} has no sessions.",
        "current": "now",
        "fact": "{id}  {text}\nKind: {kind}\nHeld: from {since} to {until}",
        "source": "Source: {id}, session {session}, {at}\n  {text}",
        "no_source": "Source: none. It was stored directly, or its message has been erased.",
        "message": "{id}  {role}, session {session}, {at}\n{text}",
        "stored": "Stored {id}: {text}",
        "forgotten": "Facts erased: {facts}. Messages erased or blanked: {messages}.",
        "items": "Id|Now|Afterwards",
        "whole": "(erased)",
        "would_go": "Nothing was erased. Facts that would go: {facts}. Messages to erase or blank: {messages}.",
        "also_in": "The same words stay in {ids}. To erase them in every sense, use --about.",
        "everything?": "Erase everything about {user}, for good? [y/N] ",
        "kept": "Nothing was erased.",
        "cleaned": "Facts lapsed: {facts}. Messages erased for their age: {messages}.",
        "chat_help": "/memory lists your facts, and /memory WORDS searches. /forget ID or /forget WORDS erases.",
    },
    "zh": {
        "facts": "编号|类别|开始|事实",
        "history": "编号|类别|开始|结束|事实",
        "hits": "编号|来源|日期|得分|内容",
        "sessions": "轮数|最近活动|会话",
        "no_facts": "还没有关于 {user} 的事实。",
        "no_hits": "没有找到。",
        "no_sessions": "{user} 还没有会话。",
        "current": "至今",
        "fact": "{id}  {text}\n类别：{kind}\n有效期：{since} 到 {until}",
        "source": "出处：{id}，会话 {session}，{at}\n  {text}",
        "no_source": "出处：无。它是直接存入的，或原消息已被删除。",
        "message": "{id}  {role}，会话 {session}，{at}\n{text}",
        "stored": "已保存 {id}：{text}",
        "forgotten": "已删除 {facts} 条事实；删除或涂去了 {messages} 条消息中的内容。",
        "items": "编号|现在|删除后",
        "whole": "（整条删除）",
        "would_go": "没有删除任何内容。将删除 {facts} 条事实；删除或涂去 {messages} 条消息中的内容。",
        "also_in": "同样的字词仍保留在 {ids} 中。要不分含义全部删除，请用 --about。",
        "everything?": "永久删除关于 {user} 的一切？[y/N] ",
        "kept": "没有删除任何内容。",
        "cleaned": "{facts} 条事实已过期；{messages} 条消息因超过保留期被删除。",
        "chat_help": "/memory 列出你的事实，/memory 关键词 用来搜索。/forget 编号 或 /forget 关键词 用来删除。",
        "identity": "身份",
        "person": "亲友",
        "preference": "偏好",
        "instruction": "要求",
        "safety": "安全",
        "project": "项目",
        "decision": "决定",
        "note": "备忘",
        "working": "临时",
    },
}


def memory_labels() -> dict[str, str]:
    return labels() | in_locale(LABELS)
