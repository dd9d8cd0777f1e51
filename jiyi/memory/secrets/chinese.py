"""How secrets are named and given in Chinese. All patterns but `TRIGGER` see simplified characters."""

from jiyi.text.grammar import H

TRIGGER = "[密蜜屏机機禁锁鎖全权權][码碼]|口令|[密秘私][钥鑰]|令牌"
"""Every label holds this."""

PASSWORD = "(?<![凯恺]撒|摩斯|尔斯|财富|流量|基因|遗传)[密蜜]码(?![学本锁])|口令|授权码"
PIN = "(?:解锁|锁屏|开机|门禁|门锁)码|pin ?码"
KEY = "[密秘私]钥|令牌"
CVV = "安全码|cv[vc]2?码"

_ADVERBS = "(?:我|也|都|就|还|已经?|现在|一直|应该|好像|可能|默认|统一|刚刚?|又|被|吧|[四六八]位){0,3}"
_BECAME = "(?:修?改|更[改换新]|换|设[置定]?|重[置设])了?[成为到]了?|[设用]的是?"
STATES = f" ?{_ADVERBS}(?:{_BECAME}|[是为叫有]|等于|(?=:))"
"""From a label to its value: 密码已经改成了."""
RETURNS_TO = (
    f"(?:从|(?:{H}{{0,2}}[，,])? ?{_ADVERBS}(?:新的)?(?:是(?:{H}{{1,8}}[:加])?|{_BECAME})"
    "|(?:我?告诉你|你?记一下)?[，,]|[→👉])? ?"
)
"""The same, less firmly: 密码没变，还是, or nothing at all."""
HANDS_OVER = "[是为:，] ?"
ANOTHER = f"[，,]?(?:[新旧]的是|{_BECAME}|或者?|和|、) ?"
NAMES_IT = f" ?(?:[这那]个|[，,]?这?(?:就?是我|是(?=[a-z])|作为)(?:{H}|[a-z]){{0,8}})"
"""From a value to the label after it: abc123是我的密码."""
CLAUSE_END = " ?[，。；！？、）]|[啊呀哦啦吧了]"
LOGIN = "(?:[账帐][号户]|用户名)[和/、]?密码(?:分别)?[是为: ]{0,3}[a-z0-9_.@+-]{2,64} ?[/，、和] ?"

ASKS = r"(?:输入|提供|告诉我|发我|给我|填写|确认)[^，。！？\n]{0,10}"
ASKS_AFTER = "是?(?:什么|多少|啥)"
ANSWER_OPENING = "好的?|嗯|哦|(?:应该|好像|就)?是|给你|用"

UNIT = " ?(?:位|个|天|次|年|月|分钟|小时|秒|字|元|块)"
TALK = "密码|口令|输入|错误|正确|必[须填]|至少|不能|过期|你的|您的|[请空无]"

ID_NUMBER = "身份证件?|证件"
CARD = "(?:银行|信用|储蓄|借记|工资|银联|[工建农中招交]行)卡|(?<![员通书车物品话量])卡号"
PAYING = "卡|[付还汇打]款|支付|转[账到给]|银行|开户"
OTHER_NUMBER = (
    "订单|单号|快递|运单|物流|流水|发票|交易|序列号|条形?码|时间戳|[工保]单|票号|合同|(?<!证)(?<!证件)编号|会员卡"
)
NUMBER_LINK = "号码?|编号|[是为的码]|如下"
OTHER_NUMBER_AFTER = f" ?[，,]?这?是(?:我的?)?{H}{{0,4}}(?:{OTHER_NUMBER})"
