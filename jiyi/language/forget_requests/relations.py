"""Relatives and pets whose facts may stand under more than one key, since each keeps the word that the user chose."""

_CATS = ("cat", "猫")
_DOGS = ("dog", "狗")
_PETS = ("pet", "宠物", *_CATS, *_DOGS, "rabbit", "兔子", "hamster", "仓鼠", "parrot", "鹦鹉")
_CHILDREN = ("child", "children", "daughter", "son", "baby")
_PARENTS = ("parents", "mother", "father")
_SISTERS = ("sister", "older sister", "younger sister", "little sister", "big sister", "姐姐", "妹妹")
_BROTHERS = ("brother", "older brother", "younger brother", "little brother", "big brother", "哥哥", "弟弟")
_PARTNERS = ("partner", "spouse", "wife", "husband", "girlfriend", "boyfriend", "爱人", "对象")
_GRANDPARENTS = ("grandmother", "grandfather", "爷爷", "奶奶", "外公", "外婆", "姥姥", "姥爷")

COVERS = {
    **dict.fromkeys(_CATS, _CATS),
    **dict.fromkeys(_DOGS, _DOGS),
    **dict.fromkeys(("pet", "宠物"), _PETS),
    **dict.fromkeys(("child", "children"), _CHILDREN),
    **dict.fromkeys(("partner", "spouse", "爱人", "对象"), _PARTNERS),
    "parents": _PARENTS,
    "sister": _SISTERS,
    "brother": _BROTHERS,
    "family": (*_PARENTS, *_CHILDREN, *_SISTERS, *_BROTHERS, *_PARTNERS, *_GRANDPARENTS),
}
"""For a word in a key, the words that a request in it reaches."""
