"""Words that say nothing about a text's subject, per language."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ENGLISH = _words(
    """
    a about after again all also am an and any are as at be because been before being both but by can could d did do
    does doing don for from had has have having he her here hers him his how i if in into is it its just ll m me might
    mine more most must my no nor not now of off on once only or other our ours out over please re s shall she should
    so some such t than that the their theirs them then there these they this those to too up us ve very was we were
    what when where which while who whom whose why will with would you your yours
    """
)

CHINESE = frozenset("的了是在我你您他她它们这那哪什么怎吗呢吧啊呀嘛哦和与及就都也还又很把被个有儿请")
