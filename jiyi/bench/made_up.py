"""A history to time, for whoever has no recall set. It says nothing about quality."""

import random
from datetime import UTC, datetime, timedelta

from jiyi.bench.sets import History, Question, Said

_ENGLISH = {
    "who": "my sister,the landlord,Priya,our new manager,Tom,an old classmate,the neighbour,Dr Okafor,the coach",
    "did": "repaired,ordered,lost,recommended,painted,returned,borrowed,photographed,cancelled,sold,inspected",
    "what": "the blue bicycle,a rice cooker,the lease,two concert tickets,the garden shed,a cello,the tax forms",
    "where": "in Porto,at the office,near the harbour,at the market,on the train,in the library,at the clinic",
    "when": "yesterday,last week,in March,this morning,on Friday,two weeks ago,a while back",
}
_CHINESE = {
    "who": "我姐姐,房东,王小明,新来的经理,老同学,邻居,李医生,教练,客户",
    "did": "修好了,订购了,弄丢了,推荐了,退掉了,借走了,拍下了,卖掉了,检查了",
    "what": "蓝色自行车,电饭煲,租房合同,两张演唱会门票,季度报告,大提琴,体检单",
    "where": "在郑州,在办公室,在码头附近,在菜市场,在高铁上,在图书馆,在诊所",
    "when": "昨天,上周,三月,今天早上,周五,两周前,前些日子",
}
_FORMS = (
    (_ENGLISH, "So {who} {did} {what} {where} {when}, for {n} dollars. ", "Who {did} {what} {where} {when}?"),
    (_CHINESE, "{when}{who}{where}{did}{what}，花了{n}元。", "{when}是谁{where}{did}{what}？"),
)
_START = datetime(2025, 1, 1, tzinfo=UTC)
_SESSION = 20


def made_up(messages: int, questions: int) -> History:
    chance = random.Random(0)

    def text(language: int, asking: bool = False) -> str:
        parts, statement, question = _FORMS[language % len(_FORMS)]
        chosen = {name: chance.choice(values.split(",")) for name, values in parts.items()}
        return (question if asking else statement).format(n=chance.randrange(10_000), **chosen)

    said = [
        Said(
            session=str(n // _SESSION),
            at=_START + timedelta(days=n // _SESSION, minutes=n % _SESSION),
            role="assistant" if n % 2 else "user",
            content="".join(text(n // _SESSION) for _ in range(chance.randint(1, 3))),
        )
        for n in range(messages)
    ]
    asked = [Question(text=text(n, asking=True), at=said[-1].at, evidence=[0]) for n in range(questions)]
    return History(messages=said, questions=asked)
