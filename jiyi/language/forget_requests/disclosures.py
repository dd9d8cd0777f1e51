"""Finding where a user filled a slot in words that gave no fact, so that forgetting the slot reaches those too.

The rules for facts would rather miss than err. Here a miss is the worse fault, so only the opening words are known.
"""

from jiyi.language.city_names import CHINESE_NAMES
from jiyi.language.forget_requests.request import ForgetRequest
from jiyi.language.statements.matching import compiled, holds, plain

_I = r"\b(?:i|we)(?:['’]?(?:m|ve|re)| am| are| have)?(?: (?:now|still|currently|also|just|actually|been|used to)){0,2}"
_MY = r"\b(?:my|our) (?:\w+ )?"
_IS = "(?: is| was| are|['’]s|:) "
_WO = "(?:我们?|本人)(?:现在|目前|一直|以前|之前|已经|[也就还刚人]){0,3}"
_CAPITAL = "(?-i:(?=[A-Z][a-z]))"
_HOME = "(?:house|flat|apartment|condo|home|place|room)"
_DWELLS = "(?:生活|定居|安家|[买租]了?[套个间]?房|[居租]?住(?![院宿]))"
_DRUG = r"\w+(?:ine|pril|olol|statin|formin|azole|pam|pram|illin|artan)\b"
_CITY = f"(?:{'|'.join(CHINESE_NAMES)})"
_OPENINGS = {
    "city": (
        rf"{_I} (?:liv(?:e|ed|ing)|resid(?:e|ing)|stay(?:ing)?|based|moved|settled)(?: \w+)?? "
        r"(?:in|at|on|near|by|to|outside) "
        rf"|\bhome (?:for me )?is |{_MY}(?:home|house|flat|apartment|city|town|address){_IS}(?:in |at |on )?"
        rf"|{_I} (?:bought|rent(?:ed|ing)?|own|got|have|share) an? (?:\w+ )?{_HOME} (?:in|on|at|near) "
        rf"|{_I} relocated to |{_I} (?:at|on) (?=\d+\w? \w+ \w)|{_I}(?: back| here| over| out)? in {_CAPITAL}"
        rf"|\b(?:greetings|hello|hi|writing|calling) from {_CAPITAL}|(?:^|[,.] )(?:based|living|located) in "
        rf"|{_I} an? {_CAPITAL}(?=[\w ]{{2,30}} (?:resident|local)\b)"
        rf"|{_I} (?:an? )?(?:resident|native) of |{_I} call {_CAPITAL}(?=[\w ]+ home)"
        f"|(?:{_WO}|^|，)(?:[常长暂]住在?|生活在|坐标|定居在?|在(?=[^，。]{{2,8}}?{_DWELLS}))|(?:我人?|，人)(?:现在|目前)人?在(?={_CITY})"
        f"|(?:我|^|，)人在|我在(?={_CITY})"
        f"|{_WO}(?:的?家?(?:[居租]?住在?|[定现]居在?|搬[到去来]了?)(?![院的])|家[就也]?在"
        "|的?(?:家庭)?[住地]址[是在为:：])"
    ),
    "name": (
        rf"{_MY}name{_IS}|{_I} (?:called|known as) |\b(?:call me|(?:hi|hello|hey),? (?:this is|it.?s|i.?m|i am)) "
        rf"(?-i:(?=[A-Z]))|{_WO}的?(?:名字|姓名|全名)[是叫为:：]"
    ),
    "nickname": rf"\b(?:calls? me|go by) {_CAPITAL}|(?:以后|可以|请|都|就)[叫喊]我(?=[^，。]{{1,5}}(?:[，。]|$))",
    "hometown": rf"{_I} (?:(?:originally |come )?from|grew up in|was born in) |{_WO}的?(?:(?:老家|家乡)[是在]|来自)",
    "employer": (
        rf"{_I} (?:work(?:ed|ing)?|employed) (?:at|for|by) |{_MY}(?:employer|company|workplace){_IS}"
        rf"|\bi(?:['’]?m| am) an? (?:\w+ ){{1,3}}(?:at|for|with) {_CAPITAL}|{_I} (?:joined|started at) {_CAPITAL}"
        rf"|{_I} (?:teach|lectur|intern|practi[sc])\w* (?:\w+ )?at "
        f"|{_WO}(?:[就任供]职于|入职了?|在(?![家厨这那])(?=[^，。]{{2,8}}[做当](?![饭菜作事运一了过])))"
        f"|{_WO}(?:的?(?:公司|单位)[是叫]|在(?=[^，。]{{2,20}}(?:工作|上班)))"
    ),
    "job": (
        rf"{_I} work(?:ed|ing)? as |{_MY}(?:job|title|profession|occupation){_IS}|{_WO}的?(?:职业|工作|职位)是"
        rf"|\bi(?:['’]?m| am) an? (?=(?:\w+ ){{1,3}}(?:(?:at|for|with) {_CAPITAL}|by (?:trade|profession)))"
        r"|\bi(?:['’]?m| am) an? (?!beginner|tourist|\w*mist|\w*arian\b(?<!librarian))"
        r"(?=\w{3,}(?:er|or|ist|ian|smith)(?:[.,!]| and |$))"
        f"|{_WO}是(?:一?[名个位])?(?=[^，。的]{{1,5}}[员工匠医](?:[，。]|$))(?!.?会员)"
        f"|(?:{_WO}|，)(?:从事|是?[做干搞](?=[^，。]{{2,8}}(?:的|工作)(?:[，。]|$)))"
    ),
    "birthday": (
        rf"{_I} was born (?:on|in(?= \d)) |{_MY}(?:birthday|date of birth|dob){_IS}|{_WO}的?(?:生日[是在]?|出生于)"
    ),
    "school": rf"{_I} (?:stud(?:y|ied|ying) at|graduated from) |{_WO}"
    f"(?:的?学校是|毕业于|就读于|在(?=[^，。]{{2,12}}(?:[读念][书研博大本]|上学|上大)))",
    "allergy": rf"{_I}(?: \w+)? allergic to |{_MY}allerg(?:y|ies){_IS}|{_WO}对(?=[^，。]{{1,20}}过敏)",
    "condition": (
        rf"{_I}(?: was)? (?:diagnosed with|suffer(?:ing)? from) |{_WO}(?:患有|患了|得[了过]|被?确诊了?|查出了?)"
    ),
    "medicine": (
        rf"{_I}(?: was)? (?:prescribed |(?:tak(?:e|ing)|on) (?=[^.,]{{1,30}}(?:\dmg| mg| daily)|{_DRUG}))"
        f"|{_WO}(?:每天)?正?在?(?:服用|吃(?=[^，。]{{1,8}}?(?:药|胶囊|[林汀平唑坦胍芬素洛尔])(?:[，。了]|$)))"
    ),
}
_VALUE = r"(?P<v>(?:(?! (?:and|but|so|because|since|resident) |我)[^\n.,;!?。，；！？\[]){2,80})(?P<asks>[?？])?"
_UNKNOWN = "哪|什么|啥|多少"


def disclosures(request: ForgetRequest, text: str) -> list[str]:
    """The words with which `text`, a user's message, fills a slot that `request` names: "a flat in Camden"."""
    matches = (
        match
        for key in request.keys
        if key in _OPENINGS
        for match in compiled(f"(?:{_OPENINGS[key]}){_VALUE}").finditer(plain(text))
    )
    told = (match for match in matches if not match["asks"] and not holds(_UNKNOWN, match["v"]))
    values = [value for match in told if (value := text[slice(*match.span("v"))].strip())]
    if {"city", "hometown"}.isdisjoint(request.keys):
        return values
    return [*values, *(city[0] for value in values if (city := holds(_CITY, value)))]
