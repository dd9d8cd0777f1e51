"""The ways to state a fact in Chinese. The first rule that fits a clause reads it."""

from jiyi.memory.facts.chinese.words import (
    CITY,
    CONDITION,
    DECISION_TOPIC,
    JOB,
    LANGUAGE,
    MEDICINE,
    NOT_INTRODUCTION,
    NOT_NAME,
    NOT_PLACE,
    NUMBER,
    PROVINCE,
    RELATION,
    SURNAME,
    WORK,
)
from jiyi.text.grammar import NEVER, H, Rule

_LATIN = r"[a-zà-ÿ][a-zà-ÿ'-]{0,20}(?: [a-zà-ÿ'-]{1,20}){0,2}"
_NAME = rf" ?[“\"「]?(?P<v>{H}{{1,6}}·{H}{{1,8}}|{H}{{1,4}}?|{_LATIN})[”\"」]? ?"
_LIKELY_NAME = rf" ?(?P<v>{SURNAME}{H}{{1,2}}|[小老阿]{H}|(?P<twice>{H})(?P=twice)|(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?))"
_NOT_INTRODUCED = f"{NOT_NAME}|{NOT_INTRODUCTION}|{JOB}$|^{CITY}"
_WILL_DO = "(?:就好|就行|就可以|就成|即可|好了|吧)了?"
_REGION = rf"(?:{PROVINCE}(?:省|自治区)?的?(?=..))?"
_DISTRICT = r"市?(?:的?(?:(?![的很太真挺好是和不比会要吗就时一店馆宿站])[\w]){2,10}?)??"
_KNOWN_CITY = rf" ?(?:美丽的)?{_REGION}(?P<v>{CITY}){_DISTRICT}"
_ANY_CITY = rf" ?{_REGION}(?P<v>{H}{{2,6}}?|{_LATIN})(?:市(?:{H}{{2,4}}[区县镇])?)?"
_FOR_LONG = rf"(?:这边|这里)?(?:已经|都|快|有)*(?:(?:{NUMBER}|好?几|很多|半)个?多?[年月]多?半?)?了?"
_LIVES = "的?[家人是]?(?:就|现在)?(?:居住在|定居在|生活在|长住在?|常住在?|住在|定居|现居|常驻|坐标|住(?![院房宿]))"
_MOVED = (
    "(?:上个?(?:[周月]|礼拜|星期)|\\w{1,3}[年月天]前|去年|今年|前年|最近|昨天|前[几两]天|这个?[周月]|年初|刚|已经|又"
    "|后来){0,3}"
    "(?:从.{2,6}?)?搬家?[到去来回]了?"
)
# "叫我" also means "tell me to" and "wake me", so it gives a name only with an invitation or a word shaped like one.
_INVITED = (
    rf".{{0,6}}(?:请|可以|都|直接|管我|称呼)|.+{_WILL_DO}$|.+?我 ?(?:{SURNAME}|[小老阿大a-z]|.+[哥姐总爷叔宝]$"
    r"|(?P<again>.)(?P=again))"
)
_THING = r" ?(?P<v>[^\s了].{0,39}?)"
_VERB = "(?:[吃喝看听玩打踢养穿用读](?=.)|去(?=..))?"
_VERY = "(?:很|太|怎么|大|是很|特别|那么|再)?"
_NOT_THING = (
    "[你您这那它她]|(?<!吉)他|我|刚才|上面|前者|后者|第[一二三四1-4]|答案|回答|回复|解释|建议|说法|主意|方案|版本|就"
    "|的话"
    "|的人|的是|的时候"
    "|^[的上得过着死吧不到完起下惯饱动成好]$|^[的得过着死不]|^[上下起到][^一-鿿]|极$|得[很不]|可以|还是|一下"
    "|^(?:饭|东西|[早午晚]饭|药)$"
    "|.(?:不好|很|太|真|会(?![议计])|容易|导致|有助|有害|应该|是)|^(?:玩|亏|苦|醋|惊|香|消|力|这一套)$|^[者在把]"
    "|一[个组款]|^上(?![海网班课])|[个位]人$|吗$"
)
_ALLERGIC = (
    f"{_THING} ?(?:都|也|会|就|有点儿?|有些|严重|重度|轻微|特别|非常|很)*(?P<allergic>过敏)"
    "(?:史|症|得?(?:很|挺|特别|比较)?(?:严重|厉害)的?)?"
)
_NOT_ALLERGEN = (
    f"{_NOT_THING}|[不没是对怕治抗防]|可能|好像|皮肤|眼睛|鼻子|^脸|今天|昨天|最近|^[又有很会也都点]+$|以前|小时候|曾经"
)
_JOB = rf"(?:一?[名个位])? ?(?P<v>[\w+#/ ]{{0,10}}?{JOB})"
_NOT_JOB = "[你您他她我的不在来想要说]|假|好|如果|大师"
_WORK = rf"(?:我们?的?|这个)?(?P<name>(?:(?![你这那把被帮请要想等让能会是]).){{0,20}}?{WORK})"
_STAGE = "(?:的?(?:初版|初稿|终稿|第.版|原型|开发))?"
_DONE = (
    "完成|开发完|做完|写完|改完|跑完|测完|做好|写好|改好|修好|搞定|上线|发布|提交|部署|合并|交付|通过|定稿|暂停|延期"
    "|推迟"
    "|取消|验收|修复|跑通|更新完|整理完|调完|调通|交给|发给|做出来|写出来"
)
_DECIDED = (
    "(?:我们?|咱们)?(?:团队|小组|大家)?(?:最终|最后|已经|还是|都|一致|商量后|讨论后|(?:讨论|商量|考虑|比较)(?:下来|之后|了一下)"
    "|商量好|现在|就)*"
)
_CHOSE = (
    "(?:(?:决定|确定|敲定|定下来|说好|同意(?=采用|使用|改用|[用选]))了?(?:还是|就|先)?"
    "(?:改用|采用|使用|选择|选用|换成|[用选])?|选定了?|选择了"
    "|(?<=们)选择|选了|(?<=最[终后])[选定]的是"
    "|定了|改用|定为|定在|(?<=就)定|(?<=们就)[用选按]|(?<=\\w\\w就)[用选])"
)
_NOT_CHOICE = (
    "[你吗]|^[了不的]$|^[权因是]|^一|^下来|的那一?[刻天]|的时候|[这那][个样么]|要不要|是否|先?去?(?:睡|吃饭|洗澡|休息)"
    "|[今明][天晚]|^在"
)


def _cities(lead: str, text: str, end: str = _FOR_LONG, *, bare: bool = True) -> tuple[Rule, ...]:
    return (
        Rule("identity", "city", f"{lead}(?P<place>{_KNOWN_CITY}){end}", text, bare=bare),
        Rule(
            "identity",
            "city",
            f"{lead}(?P<place>{_ANY_CITY}){end}",
            text,
            veto=NOT_PLACE,
            sure="住在|[居市县]|^[^们]*搬",
        ),
    )


def _taste(pattern: str, value: str, text: str = "{said}", *, bare: bool = True, retracts: bool = False) -> Rule:
    return Rule("preference", "preference:{v}", pattern, text, value, _NOT_THING, "anyone", bare, True, retracts)


_NAMES = (
    Rule(
        "identity",
        "name",
        f"的?(?:名字|姓名|全名|大名|真名|本名)(?:就?是|叫做?|改成了?|改为){_NAME}了?",
        "名字是{v}",
        veto="[了的个你我他她这那不没很太]|秘密|保密|[起取]$",
    ),
    Rule("identity", "name", f"(?:是|的?(?:姓名|名字)){_LIKELY_NAME}", "名字是{v}", veto=_NOT_INTRODUCED, sure="名"),
    Rule("identity", "name", f"改名(?:字)?(?:叫|为|成)了?{_NAME}了?", "名字是{v}", veto=NOT_NAME),
    Rule("identity", "name", f"名?叫做?{_NAME}", "名字是{v}", veto=NOT_NAME, about="user"),
    Rule("identity", "name", f"名?叫做?{_NAME}", veto=NOT_NAME, about="others"),
    Rule("identity", "name", f"姓.{{1,2}}叫{_NAME}", "名字是{v}", veto=NOT_NAME),
    Rule(
        "identity",
        "name",
        f"(?={_INVITED})(?:你|您|大家|朋友们?|他们|同事们?|请|就|都|可以|直接|还是|一般|平时|改)*(?:管我叫|叫我|喊我"
        f"|称呼我为?){_NAME}(?:{_WILL_DO})?",
        "名字是{v}",
        veto=NOT_NAME,
        about="things",
    ),
    Rule("identity", "name", f"不叫{_NAME}了?", retracts=True),
    Rule("identity", "name", f"请?(?:别|不要)再?叫我{_NAME}了?", about="things", retracts=True),
    Rule(
        "identity",
        "name",
        f"(?:本人|在下){_LIKELY_NAME}",
        "名字是{v}",
        veto=_NOT_INTRODUCED,
        about="things",
        sure=NEVER,
    ),
    Rule("identity", "surname", f"姓(?P<v>{SURNAME})"),
    Rule("identity", "nickname:{v}", f"的?(?:小名|昵称|外号|英文名字?|网名)(?:是|叫){_NAME}", veto=NOT_NAME),
)

_PLACES = (
    Rule("identity", "city", "不再?(?:住在?[那这][里儿边]|在[那这][里儿边]住)了", value="", retracts=True),
    Rule("identity", "city", f"(?:不再?|没有?)(?:住在?|在(?=.+住)){_ANY_CITY}住?了?", retracts=True),
    Rule("identity", "city", f"不在{_ANY_CITY}了", retracts=True),
    Rule("identity", "city", f"(?:搬离|搬出|从(?=.+搬))了?{_ANY_CITY}(?:搬走|搬出来)?了?", retracts=True),
    Rule(
        "identity",
        "address",
        r"的?(?:家庭|家的?|收货)?[住地]址[是为在](?P<v>\w{2,20}(?:[路街巷弄道]|小区|花园)[\w-]{0,20})",
        "住址是{v}",
    ),
    Rule("identity", "phone", r"的?新?(?:手机|电话)号?码?[是为]? ?(?P<v>\+?\d[\d -]{5,18}\d)", "电话是{v}"),
    Rule("identity", "email", r"的?新?(?:电子)?邮箱(?:地址)?[是为]? ?(?P<v>[a-z0-9_.+-]+@[a-z0-9.-]+)", "邮箱是{v}"),
    Rule("identity", "address", r"家?住在?(?P<v>\w{2,12}(?:[路街巷弄]|小区|花园|公寓)\d[\w-]{1,16})", "住址是{v}"),
    Rule("identity", "city", rf"住在一[个座]叫做?(?P<v>{H}{{2,5}})的\w{{1,4}}", "住在{v}"),
    *_cities(_LIVES, "住在{place}"),
    *_cities(_MOVED, "住在{place}", f"(?:住|生活|工作|定居)?{_FOR_LONG}的?"),
    *_cities(
        "人?在", "住在{place}", f"(?:工作[和、]?)?(?:居住|生活|定居|住着?)了?(?:[和、]?工作)?{_FOR_LONG}", bare=False
    ),
    *_cities(
        "的?(?:家[就也]?在|家是|(?:所在|居住|住)的?(?:城市|地方)[是在]|住址[是在])", "住在{place}", "的?", bare=False
    ),
    Rule("identity", "workplace", f"在(?P<v>{CITY})(?:工作|上班){_FOR_LONG}"),
    Rule(
        "identity",
        "hometown",
        rf"(?:的?(?:老家|家乡|故乡)(?:是在|在|是)|来自|出生[在于])(?P<v>{H}{{2,8}}?)的?",
        veto=NOT_PLACE,
    ),
    Rule("identity", "hometown", f"是(?P<v>{PROVINCE}?{CITY}|{PROVINCE})人"),
)

_LIFE = (
    Rule("identity", "age", f"(?:今年|的?年龄是?)?(?:已经|刚满?|都)? ?(?P<v>{NUMBER}) ?周?岁半?了?", "{v}岁"),
    Rule("identity", "age", rf"今年 ?(?P<v>{NUMBER})了?", "{v}岁"),
    Rule("identity", "birthday", r"的?生日[是在]? ?(?P<v>(?:农历|\d{4}年)?.{1,3}月.{1,5}|[\d./-]{3,10})"),
    Rule("identity", "born", r"(?:是|出生于)?(?P<v>\d{2,4}年(?:\d\d?月)?(?:\d\d?[日号])?)(?:出生|生)的?"),
    Rule("identity", "blood type", "(?:的?血型是|是(?=.+血))(?P<v>ab|[abo])型?血?"),
    Rule("identity", "job", f"(?:不再?是|不[当做]){_JOB}了?", retracts=True),
    Rule(
        "identity",
        "job",
        f"(?:是[做搞干]?|的?(?:职业|工作)是做?|[转改]行[做当]了?|[当做]){_JOB}(?:工作)?[的了]?",
        "职业是{v}",
        veto=_NOT_JOB,
    ),
    Rule("identity", "job", r"(?:是[做搞干](?=.+的)|从事)(?P<v>\w{2,10}?)(?:工作|行业)?的?", veto=_NOT_JOB),
    Rule(
        "identity",
        "job",
        f"在(?:(?P<workplace>{CITY})|家里?|[这那][里儿边]|(?P<employer>[^，]{{2,14}}?))(?:[做当]|担任){_JOB}(?:工作)?",
        "职业是{v}",
        veto=_NOT_JOB,
    ),
    Rule("identity", "employer", r"(?:不在|从)(?P<v>[\w ]{2,14}?)(?:工作|上班|干|离职|辞职)了", retracts=True),
    Rule(
        "identity",
        "employer",
        rf"在 ?(?P<v>[\w ]{{2,14}}?) ?(?:工作|上班|任职|实习){_FOR_LONG}",
        veto="^家里?$|[这那你找想]|努力|认真|加班|^公司$|[忙做写赶]",
    ),
    Rule(
        "identity",
        "employer",
        r"的(?:公司|工作单位|单位)(?:叫|是(?![做一个家搞]))(?P<v>\w{2,14})",
        "在{v}工作",
        veto=f"{_NOT_THING}|的$|[企休]",
    ),
    Rule("identity", "employer", r"(?:跳槽[到去]|入职|就职于|任职于)了? ?(?P<v>[\w ]{2,14}?)了?", "在{v}工作"),
    Rule(
        "identity",
        "school",
        r"(?:在|就读于|毕业于)(?P<v>\w{1,12}(?:大学?|学院|中学|小学))(?:读书|上学|[读念上]\w{1,4})?",
        veto="[读上念]",
    ),
    Rule(
        "identity",
        "grade",
        "(?:今年)?在?[上读念](?P<v>(?:小学)?[一二三四五六]年级|[初高大研][一二三四]|幼儿园.{0,2}|小学|初中|高中"
        "|大学)了?",
    ),
    Rule("identity", "studies", r"(?:的?专业是|学的是|是学(?=.+的))(?P<v>\w{2,12}?)(?:专业)?的?"),
    Rule("identity", "speaks:{v}", f"(?:会[说讲]|的?母语是)(?P<v>{LANGUAGE}(?:[和、]{LANGUAGE}){{0,4}})", each=True),
    Rule("identity", "learning:{v}", r"(?:最近)?正?在学习? ?(?![校院生习])(?P<v>[\w+#]{2,12})", veto=_NOT_THING),
)

_HEALTH = (
    Rule(
        "safety",
        "allergy:{one}",
        f"(?:不对|对(?=.+不.*过敏)){_THING}(?:已经|并)?(?:不再?)?过敏了?",
        value="",
        each=True,
        retracts=True,
    ),
    Rule("safety", "allergy:{one}", f"对{_ALLERGIC}", "对{v}{allergic}", veto=_NOT_ALLERGEN, bare=True, each=True),
    Rule(
        "safety",
        "allergy:{one}",
        f"(?:[吃喝]|有(?!点)|一吃)?{_ALLERGIC}",
        "对{v}{allergic}",
        veto=_NOT_ALLERGEN,
        each=True,
    ),
    Rule("safety", "condition:{v}", f"(?:没有|没得)(?P<v>{CONDITION})", value="", retracts=True),
    Rule(
        "safety",
        "condition:{v}",
        r"(?:患有|有点?|得[了过]|患了|确诊了?|查出了?|是)?(?:严重的?|轻度|重度|先天性|慢性|过敏性|[12一二]型)?"
        rf"(?P<v>{CONDITION}(?:[和、]{CONDITION}){{0,3}})(?:患者|病史)?{_FOR_LONG}",
        each=True,
    ),
    Rule("safety", "condition:pregnant", f"(?P<v>怀孕)(?:{NUMBER}个?多?[周月])?了?"),
    Rule("safety", "medicine:{v}", f"(?:每天|长期|正|都|要|在)*(?:服用|[吃打])(?P<v>{MEDICINE})"),
)

_COMPANY = tuple(
    Rule(
        "person",
        key,
        f"家?里?(?:有|养了?|养着|领养了|收养了){count}(?P<who>{RELATION}){rest}",
        value=value,
        veto=NOT_NAME,
        about="user",
    )
    for key, count, rest, value in (
        ("name", f"(?:一?[个只条位]{H}{{0,3}}?)?", f"(?:名字)?名?叫{_NAME}", "{v}"),
        ("", f"(?:(?:{NUMBER})?[个只条位](?:{NUMBER}岁的)?)?", "(?:、.{0,4}叫.{1,24})?", "{said}"),
    )
)

_TASTES = (
    Rule("preference", "diet", "不再?(?:吃素|是素食(?:主义)?者)了?", value="", retracts=True),
    Rule("preference", "diet", "(?:是一?[个名]?|只?吃|开始吃)(?P<v>纯素|全素|素|清真)食?(?:主义)?者?的?了?"),
    Rule(
        "preference",
        "favourite:{topic}",
        f"最(?:喜欢|爱|喜爱)[吃喝看听玩]?的(?P<topic>.{{1,6}}?)就?是{_THING}了?",
        veto="[你这那]",
    ),
    _taste(f"(?:没那么|不再)(?:喜欢|爱){_VERB}{_THING}了?", "不喜欢"),
    _taste(f"不讨厌{_VERB}{_THING}了?", "不喜欢", retracts=True),
    _taste(
        f"(?:一点[也都]|从来|从)?(?:不{_VERY}(?:喜欢|爱)|讨厌|受不了|反感|吃不惯|喝不惯|吃不了|喝不了)"
        f"(?:的是)?{_VERB}{_THING}了?",
        "不喜欢",
    ),
    _taste(f"(?:从来|从|再也|绝对|基本)?不(?:怎么|能|再|太能)?(?:吃|喝|碰|抽(?=烟)){_THING}了?", "不喜欢"),
    _taste(f"的?忌口[是有]?{_THING}", "不喜欢"),
    _taste("的?口味(?:比较|偏好?|喜欢)(?P<v>清淡|[甜咸辣酸重])的?", "喜欢"),
    _taste(f"(?:只|常|经常)[吃喝](?!了|过|[一两几]){_THING}", "喜欢", bare=False),
    _taste("滴(?P<v>酒)不沾", "不喜欢"),
    _taste("戒了?(?P<v>烟|酒|糖|咖啡|奶茶)了?", "不喜欢"),
    _taste(
        "(?:喜欢上了|爱上了|迷上了|喜欢|喜爱|热爱|偏爱|偏好|酷爱|爱(?=[吃喝看听玩打踢]))"
        f"(?:[吃喝]?的就?是)?{_VERB}{_THING}了?",
        "喜欢",
    ),
    _taste(f"的?(?:兴趣爱好|业余爱好|爱好|兴趣|最爱)就?(?:是|有|包括){_VERB}{_THING}", "喜欢", bare=False),
    _taste(
        "(?:[坐喝吃住买看穿点订选]\\w{1,4}?|出[门差行]|旅[游行]|周末|空闲|下班后?)(?:的?时候?)?(?:一般|比较|更|都|最)?"
        f"(?<!不)喜欢{_VERB}{_THING}",
        "喜欢",
        bare=False,
    ),
    Rule(
        "preference",
        "taken:{topic}",
        r"[吃喝](?P<topic>\w{1,4}?)(?:从来|一般|都)?(?P<v>(?:不[加放要]|只[喝吃要加]|要[加放])\w{1,6})",
    ),
    _taste(f"爱(?![好人情上]){_THING}了?", "喜欢", bare=False),
    _taste(f"对{_THING}(?:不感|没有?|不太感)兴趣", "不喜欢"),
    _taste(f"对{_THING}(?:很|非常|特别|挺|比较)?(?:感|有)兴趣", "喜欢"),
    _taste(f"是{_THING}(?:的(?:忠实|铁杆)?(?:粉丝|[球歌影]迷)|爱好者)", "喜欢", bare=False),
    Rule(
        "preference",
        "habit:{v}",
        r"(?P<v>每(?:天|晚|周|星期)(?:[一二三四五六日末]|早|晚|[上中下]午|都?[去练跑游打]).{2,16})",
        veto="[你这那好累烦想很]",
    ),
    Rule(
        "preference",
        "tool:{v}",
        r"(?:主要|常)?用的?是? ?(?P<v>[a-z][\w+#. ]{0,20}?) ?(?:(?:[写做]|开发)[^了]{0,10})?",
        about="user",
    ),
)

_WORK_RULES = (
    Rule(
        "decision",
        "decision:{topic}",
        f"(?:我们的?)?(?P<topic>{DECISION_TOPIC})(?:方面|这块)?{_DECIDED}{_CHOSE}{_THING}了?",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{topic}",
        f"(?=我|咱|团队|大家|最|就|决定|已经){_DECIDED}{_CHOSE} ?"
        f"(?P<v>.{{0,16}}?(?P<topic>{DECISION_TOPIC}).{{0,16}}?)了?",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{v}",
        f"(?=我们|咱们|团队|最[终后]|.{{0,6}}(?:决定|敲定)|大家){_DECIDED}{_CHOSE}{_THING}了?",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{topic}",
        f"(?P<topic>(?:(?![你我那他她没不还把]).){{2,10}}?){_DECIDED}(?:决定(?=[用选采改])|敲定"
        "|(?<![固稳设制规锁绑决确])定[在为]|就定)"
        f"(?:采用|[用选])?{_THING}了?",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "project",
        "project:{name}:deadline",
        f"{_WORK}的?(?:截止日期|截止时间|交付日期|上线时间|deadline|ddl)(?:是|在|改到|改成){_THING}了?",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}:uses:{v}",
        rf"(?=我){_WORK}(?:目前|现在)?(?:用的是|使用|基于|采用|用) ?(?P<v>[a-z].{{0,30}})",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}:deadline",
        f"{_WORK}(?:要在|得在)?(?P<v>[下本这周月\\d](?:(?![没不已能]).){{1,10}}?)之?前?(?:截止|到期|要交|上线|发布|交付)",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}",
        f"{_WORK}{_STAGE} ?(?:我们?|目前|现在|今天|昨天|终于|基本|都|也)*(?P<v>已经?.{{0,6}}?(?:{_DONE}).{{0,10}}"
        f"|(?:{_DONE}).{{0,6}}了(?![就再才以之]).{{0,6}}"
        f"|[做写改测]了一[大小]?半|还没有?(?:{_DONE}|开始)"
        f"|(?:正在|还在|进入了?|卡在|进行到|做到|写到|还差|还剩).{{2,14}})",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}",
        "(?:最近|这段时间)?(?P<v>正?在(?:做|开发|写|搭建|重构|准备)|负责)(?:一[个款篇本套])?"
        f"(?P<name>[^你这那]{{0,20}}{WORK})",
        about="user",
    ),
    Rule(
        "project",
        "project:{name}",
        f"(?:刚刚?|终于)?(?P<v>{_DONE})了(?P<name>[^你这那]{{0,20}}?{WORK}){_STAGE}",
        about="user",
    ),
    Rule("project", "project:{name}", f"把(?P<name>[^你这那]{{0,20}}?{WORK}){_STAGE}(?P<v>{_DONE})了", about="user"),
)

RULES = (*_NAMES, *_PLACES, *_LIFE, *_HEALTH, *_COMPANY, *_TASTES, *_WORK_RULES)
