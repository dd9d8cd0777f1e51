"""What memory itself tells the user, in each language."""

from jiyi.language.text import Language

_NOTICES: dict[str, dict[Language, str]] = {
    "not_saved": {"en": "Nothing was saved from this turn.", "zh": "本轮对话没有保存 (nothing was saved)。"},
    "answer_not_saved": {"en": "The answer was not saved.", "zh": "这条回答没有保存 (the answer was not saved)。"},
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
    "forgotten": {"en": "Done. I have erased that from my memory.", "zh": "好的，已经从记忆中删除了。"},
    "nothing_to_forget": {
        "en": "I found nothing like that in my memory, so nothing was erased. Quote the words if I missed them.",
        "zh": "记忆里没有找到这样的内容，所以没有删除任何东西。如果是我漏了，请告诉我原话。",
    },
    "not_forgotten": {"en": "I could not finish erasing it. {}", "zh": "没能完成删除。{}"},
    "forget_everything?": {
        "en": "This erases everything I remember about you, in every conversation, for good. Reply yes to confirm.",
        "zh": "这会永久删除我记得的关于你的一切，包括所有对话。确定的话请回复“确认”。",
    },
    "not_incognito": {
        "en": "Nothing was erased. To erase everything, ask again with incognito off, so that you can confirm it.",
        "zh": "没有删除任何内容。要全部删除，请关闭无痕模式后再说一次，以便确认。",
    },
    "all_forgotten": {"en": "Done. I have erased everything about you.", "zh": "好的，关于你的一切都已删除。"},
    "all_kept": {"en": "All right. Nothing was erased.", "zh": "好的，没有删除任何内容。"},
}


def notice(name: str, language: Language) -> str:
    return _NOTICES[name][language]


def is_notice(text: str, name: str) -> bool:
    return text in _NOTICES[name].values()
