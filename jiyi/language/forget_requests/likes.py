"""Sorts of things that people like, since they ask to forget "my taste in music" where they said "I love jazz"."""

from collections.abc import Sequence

from jiyi.language.statements.grammar import one_of
from jiyi.language.statements.matching import holds, whole


def _any(english: str, chinese: str) -> str:
    return rf"\b{one_of(english)}(?:e?s|ing)?\b|{chinese}"


_DRINK = _any("drink coffee tea wine beer juice milk latte espresso whiske?y cola cocktail", "[喝茶酒]|咖啡|可乐")
_FRUIT = _any(r"fruit apple banana mango orange grape peach durian \w*melon \w*berr(?:y|ie)", "[果莓瓜桃橙蕉梨]|榴莲")
_FOOD = _any(
    """eat food cuisine sushi pizza pasta ramen noodle rice curry taco burger steak cheese chocolate cake meat fish
    seafood mushroom olive cilantro coriander spicy vegan vegetarian dumpling salad ice_cream
    halal kosher keto paleo pesc[ae]tarian gluten dairy plant-based""",
    "[吃菜辣甜肉]|火锅|烧烤|海鲜|忌口|口味|素|清真",
)
_SORTS = {
    "foods?|dietary|饮食|eating|cuisines?|dish(?:es)?|eat|吃(?:的东西)?|食[物品]|美食|菜": f"{_FOOD}|{_FRUIT}",
    "fruits?|水果": _FRUIT,
    "drinks?|beverages?|喝(?:的东西)?|饮[料品]": _DRINK,
    "music(?:al)?|songs?|bands?|singers?|听|音乐|歌[手曲]?": _any(
        "listen music song band jazz rock pop blues opera metal techno rap hip.hop", "[听歌]|[音典]乐|摇滚|爵士|民谣"
    ),
    "films?|movies?|电影|影视": _any("film movie horror sci-fi comed(?:y|ie) documentar(?:y|ie)", "电影|[片剧]"),
    "books?|reading|read|书籍?|阅读": _any("read book novel fiction poetry", "[读书诗]|小说"),
    "sports?|exercise|运动|体育": _any(
        r"sport \w*ball soccer tennis golf badminton cricket run(?:ning)? swim(?:ming)? hik(?:e|ing) cycling climb ski"
        " yoga",
        "[球跑泳]|爬山|徒步|骑行|健身|瑜伽|滑雪",
    ),
    "colou?rs?|颜色": _any("colou?r red green blue yellow purple pink black white", "色"),
    "seat(?:s|ing)?|座位": _any("seat aisle", "座|靠窗|过道"),
    "animals?|动物": _any("animal cat dog horse bird", "[猫狗鸟]|动物"),
    "cit(?:y|ies)|places?|城市|地方": _any("city", "城市"),
}
SORT = f"(?:{'|'.join(_SORTS)})"
LIKING = r"\b(?:my fav|i (?:\w+ )?(?:like|love|enjoy|prefer|hate)\b)|我.{0,3}(?:喜欢|爱|讨厌)"


def of_sort(sort: str, likes: Sequence[str]) -> list[str]:
    """Those of `likes` that are of this sort. A user's only like is taken to be, unless it is of another."""
    known = next(things for name, things in _SORTS.items() if whole(name, sort))
    unknown = [like for like in likes if not any(holds(things, like) for things in _SORTS.values())]
    return [like for like in likes if holds(known, like)] or (unknown if len(likes) == 1 else [])


def favourite_sort(keys: Sequence[str]) -> str | None:
    """The sort of thing, if the keys name a favourite of a known one."""
    return next((key.partition(":")[2] for key in keys if whole(f"favourite:{SORT}", key)), None)
