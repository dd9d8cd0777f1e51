"""Private matters that people ask to have forgotten in other words than they told them: "my debt" for "I owe"."""

from jiyi.language.statements.matching import whole

_I = r"\b(?:i|we)(?:['’]\w+)?(?: \w+){0,3}? "
_WO = "(?:^|我)(?:(?![他她你朋同爸妈]).){0,10}?"
_TOPICS = {
    r"salary|income|pay|wages?|earnings|(?:how much|what) i (?:earn|make|get paid)|工资|薪[水资酬]|收入|[月年]薪"
    "|[挣赚]多少钱?": (
        rf"{_I}(?:earn|mak|get|bring|paid|take home)\w* (?:\w+ ){{0,2}}[$£€¥]?\d[\d,.]*(?:k|\d\d)"
        rf"|{_WO}(?:[挣赚]|到手|月入|年入)了?[\d一两二三四五六七八九十]"
    ),
    "debts?|loans?|(?:how much|what) i owe|欠[钱债款]|[负外]债|债务|贷款|借钱": (
        rf"{_I}(?:owe|borrowed|in debt)\b|\bmy (?:\w+ )?(?:debt|loan|mortgage)|{_WO}(?:欠|借了|负债|[房车网]贷|贷了?款)"
    ),
    "savings|money|finances|financial|存款|积蓄|财务|资产": (
        rf"{_I}(?:saved|have|got|owe) (?:\w+ )?[$£€¥]\d|\bmy savings|{_WO}(?:存款|积蓄|[存攒]了.{{1,6}}[万千元块])"
    ),
    "health|medical(?: history)?|illness(?:es)?|diagnosis|conditions?|disease|mental health"
    "|(?:[生得看]的?)?病[情史历]?|疾病|健康|身体|诊断|得了?什么病": (
        rf"{_I}(?:diagnosed|suffer|tested positive|had surgery|in therapy|being treated)"
        rf"|{_WO}(?:诊断|确诊|查出|患[有了上]|[得有]了?.{{1,6}}[病症癌炎]|做了.{{0,6}}手术)"
    ),
    r"(?:\w*phone |mobile |cell )?(?:number|phone|mobile)|contact|(?:手机|电话)号?码?|号码|联系方式": (
        r"\b(?:reach|call|text|ring|contact) me (?:at|on) \+?[\d(]|(?:联系|[找打])我.{0,4}\d{7}|\d{7}(?:联系|找)我"
    ),
    "e-?mail(?: address)?|邮箱(?:地址)?": r"\bme (?:at|on) [\w.+-]{1,64}@|(?:发给?|联系)我.{0,4}[\w.+-]{1,64}@",
    "pregnancy|being pregnant|怀孕": rf"{_I}(?:pregnant|expecting a)|{_WO}(?:怀孕|怀上|预产期)",
    "divorce|break-?up|marriage|marital status|relationship(?: status)?|love life|婚姻|感情|恋爱|离婚|分手": (
        rf"{_I}(?:divorc|separat(?:ed|ing)|broke up|split up|dating|married|engaged to)"
        rf"|{_WO}(?:离婚|分手|结婚|分居|谈恋爱|失恋)"
    ),
    "ex|前任": r"\bmy ex\b|前(?:任|[男女]朋?友|夫|妻)",
    "job (?:search|hunt|change|offer)|new job|interviews?|resignation|quitting|跳槽|换工作|找工作|[辞离]职|面试": (
        rf"{_I}(?:quit|resign|interview|applied (?:to|for|at)|(?:got|have) an offer)"
        rf"|{_WO}(?:跳槽|换工作|[辞离]职|面试|拿到.{{0,8}}offer)"
    ),
    "weight|how much i weigh|体重|多重": rf"{_I}weigh\b|{_WO}(?:体重|\d{{2,3}} ?(?:公?斤|kg))",
    "height|how tall i am|身高|多高": rf"{_I}\d.{{0,12}} tall|{_WO}(?:身高|[一1]米[\d五六七八九])",
    "religion|faith|religious beliefs|宗教(?:信仰)?|信仰": (
        rf"{_I}(?:christian|catholic|muslim|jewish|hindu|buddhist|sikh|mormon|atheist)\b"
        rf"|{_WO}(?:信(?:佛|.{{1,3}}教)|是.{{0,4}}(?:教徒|基督徒|穆斯林))"
    ),
    "sexuality|(?:sexual )?orientation|性取向": (
        rf"{_I}(?:gay|lesbian|bisexual|queer|asexual)\b|{_WO}是个?(?:[同双]性恋|gay)"
    ),
    "politics|political (?:views|beliefs)|(?:how|who) i voted?(?: for)?": rf"{_I}vot(?:e|ed|ing) ",
    "car|vehicle|what (?:car )?i drive|车子?|汽车|开的?(?:什么)?车": (
        rf"{_I}drive an? |{_WO}(?:开的?是?一?辆|开的是|[买有]了?一?辆)|我的车[是子]"
    ),
    "(?:travel|holiday|vacation)(?: plans?)?|trip|行程|(?:旅[行游]|出[差行])(?:计划|安排)?": (
        rf"{_I}(?:fly(?:ing)?|travell?ing) to |{_WO}(?:去.{{2,8}}(?:旅[行游]|出差|度假)|要飞)"
    ),
}
_OWN = r"(?:my|our|the|我们?的?)? ?"
_MATTER = "(?: (?:problems?|issues?|situation|status))?(?:状况|问题|情况|状态)?"


def ways_to_tell(subject: str) -> str | None:
    """A pattern for the words in which the user may have told of `subject`."""
    return next((told for name, told in _TOPICS.items() if whole(f"{_OWN}(?:{name}){_MATTER}", subject)), None)
