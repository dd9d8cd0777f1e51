"""What memory itself tells the user, in each language."""

from jiyi.text import Language

_NOTICES: dict[str, dict[Language, str]] = {
    "not_saved": {"en": "Nothing was saved from this turn.", "zh": "本轮对话没有保存 (nothing was saved)。"},
    "answer_not_saved": {"en": "The answer was not saved.", "zh": "这条回答没有保存 (the answer was not saved)。"},
    "repeats_forgotten": {
        "en": "Nothing was saved from this turn, since it repeats what has been forgotten.",
        "zh": "本轮对话重复了已经忘记的内容，所以没有保存 (nothing was saved)。",
    },
    "call_withheld": {
        "en": "No tool was run, since a call needed a value that is masked or forgotten.",
        "zh": "没有运行任何工具，因为调用需要的内容已被遮盖或忘记。",
    },
    "not_recalled": {"en": "This answer was given without memory.", "zh": "这条回答没有用到记忆。"},
    "masked": {
        "en": "For your safety, this was masked and not stored: {}.",
        "zh": "为了安全，以下内容已遮盖，没有保存：{}。",
    },
    "password": {"en": "a password", "zh": "密码"},
    "key": {"en": "a key", "zh": "密钥"},
    "id_number": {"en": "an ID number", "zh": "身份证号"},
    "card": {"en": "a card number", "zh": "银行卡号"},
    "comma": {"en": ", ", "zh": "、"},
    "queued": {
        "en": "It waits in this process, and will be saved when the store is back.",
        "zh": "它暂存在当前进程中，存储恢复后会自动保存。",
    },
    "forgotten": {
        "en": "Done. I have erased that from my memory. Facts: {}. Messages erased or blanked: {}.",
        "zh": "好的，已经从记忆中删除了。共 {} 条事实；删除或涂去了 {} 条消息中的内容。",
    },
    "kept": {
        "en": "The same words also stand here, and I left these as they are:",
        "zh": "以下内容里也有同样的字词，我没有改动：",
    },
    "and_more": {"en": "and {} more", "zh": "另有 {} 条"},
    "nothing_to_forget": {
        "en": "I found nothing like that in my memory, so nothing was erased. Quote the words if I missed them.",
        "zh": "记忆里没有找到这样的内容，所以没有删除任何东西。如果是我漏了，请告诉我原话。",
    },
    "not_forgotten": {"en": "I could not finish erasing it. {}", "zh": "没能完成删除。{}"},
    "erase?": {
        "en": "Shall I erase this from my memory, for good (facts: {}; messages erased or blanked: {})?",
        "zh": "要从记忆中永久删除以下内容吗（{} 条事实；删除或涂去 {} 条消息中的内容）？",
    },
    "erase_all?": {
        "en": "This erases everything I remember about you, in every conversation, for good (facts: {}; messages: {}).",
        "zh": "这会永久删除我记得的关于你的一切，包括所有对话（{} 条事实，{} 条消息）。",
    },
    "reply_yes": {
        "en": 'Reply "yes" to erase it. Any other reply keeps it.',
        "zh": "回复“确认”即删除，回复其他内容则保留。",
    },
    "cannot_ask": {
        "en": "Nothing was erased. This needs your yes, and an incognito or unsaved turn cannot wait for one.",
        "zh": "没有删除任何内容。这需要你确认，而无痕或未能保存的对话无法等待确认。",
    },
    "not_waiting": {
        "en": "Nothing was erased: that was no longer waiting for this yes. Ask again if you still want it.",
        "zh": "没有删除任何内容：那项删除已不在等待这次确认。如仍需要，请重新提出。",
    },
    "too_many": {
        "en": "Nothing was erased: that names more than {} things. Name less, or forget a whole conversation.",
        "zh": "没有删除任何内容：涉及的内容超过 {} 条。请说得具体些，或者忘掉整段对话。",
    },
    "not_a_yes": {
        "en": "(That was not a plain yes, so nothing was erased.)",
        "zh": "（这不是明确的确认，所以没有删除任何内容。）",
    },
    "not_saved_yet": {
        "en": "Nothing was saved from this turn yet.",
        "zh": "本轮对话暂时还没有保存 (nothing was saved yet)。",
    },
    "not_looked_up": {
        "en": "Nothing that waits for a yes could be looked up, so nothing was erased.",
        "zh": "无法查询等待确认的事项，因此没有删除任何内容。",
    },
    "all_forgotten": {"en": "Done. I have erased everything about you.", "zh": "好的，关于你的一切都已删除。"},
    "all_kept": {"en": "All right. Nothing was erased.", "zh": "好的，没有删除任何内容。"},
}


def notice(name: str, language: Language) -> str:
    return _NOTICES[name][language]
