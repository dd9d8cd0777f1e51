"""The ways to state a fact in English. The first rule that fits a clause reads it.

Contractions are already spelt out. Verbs are matched in the first and the third person.
"""

from jiyi.memory.facts.english.words import (
    CITY,
    CONDITION,
    DECISION_TOPIC,
    DIET,
    FUNCTION_WORD,
    GIVEN_NAME,
    JOB,
    LANGUAGE,
    MEDICINE,
    NOT_NAME,
    NOT_PLACE,
    NUMBER,
    PET,
    RELATION,
    WORK,
)
from jiyi.text.grammar import NEVER, Rule

_SO = (
    "(?:(?:also|now|still|currently|actually|really|very|quite|severely|badly|extremely|super|slightly|highly|deathly"
    "|mildly|seriously|strictly"
    "|just) )*"
)
_IS = f"(?:am|is|are) {_SO}"
_HAS = f"ha(?:ve|s) {_SO}(?:got )?"
_NOT = "(?:do(?:es)? not|no longer|never) (?:really |particularly |much |even |actually |usually )?"
_OWN = "(?:my |'s |his |her |its )?"
_WORD = r"[^\W\d][\w'.-]{0,24}"
_CAPITAL = r"(?-i:[A-ZÀ-Þ][^\WA-Z\d][\w'-]{0,24})"
_NAME = rf"[\"“']?(?P<v>{_WORD}(?: {_WORD}){{0,2}}?)[\"”']?"
_PLACE = rf"(?:(?:central|downtown|sunny|beautiful|rural|the city of) )?(?P<v>{_WORD}(?: {_WORD}){{0,3}}?)"
_AGO = r"(?:last \w+|this \w+|recently|yesterday|(?:\w+ ){1,4}ago|in (?:\d{4}|\w+))"
_CIRCUMSTANCE = rf"(?: {_AGO})?(?: (?:with|for|since|near|from|all my|because of|to be|to work|to study) .{{1,40}})?"
_THING = r"(?P<v>[^\s].{0,90}?)"
_VERB = (
    "(?:to (?:eat|drink|play|watch|read|use|listen to|go) |(?:eating|drinking|playing|watching|using|listening to"
    "|going(?= \\w+ing)) |to )?"
)
_RATHER = (
    "(?: (?:over|rather than|instead of|(?<!with )more than|because|due to|since|as it|as they|when|for"
    "|in the (?:morning|evening)s?) .{1,90}| in the \\w+)?"
)
_NOT_THING = (
    r"^(?:that|this|these|those|it|them|him|her|how|what|when|where|why|which|both|all|either|neither|one|to|not|so"
    r"|being"
    r"|if|about|of|in|with|my(?:self)?|our|their|his|any(?:thing)?$|everything|something|much|more|say|admit|ask|bother|think"
    r"|know|be|break|tell"
    r"|option|number|idea|version|plan|hearing|seeing|having|a lot|enough|its|better|best|for)\b"
    r"|^(?-i:the [a-z])(?!(?:utdoors|each|cean|ea|ountains|mell|aste|olou?r|old|eat|ain|ym|iano|uitar|heatre|heater)\b)"
    r"|\b(?:you|your|yours|it|this|these|those|them|ones?|answer|response|suggestions?|ideas?|today|tonight"
    r"|right now)\b|\bthat$"
)
_JOB = rf"(?P<v>(?:(?!{FUNCTION_WORD} )[\w+#/-]+ ){{0,3}}{JOB})"
_NOT_JOB = r"\b(?:bad|terrible|good|great|slow|fast|big|huge|former|aspiring|future|awful|hard|pet|dog|cat|pretty)\b"
_EMPLOYER = r"(?P<v>[\w&.'-]+(?: [\w&.'-]+){0,4}?)"
_PROPER = r"(?-i:[A-Z][\w&.'-]*(?: [A-Z][\w&.'-]*){0,3})"
_FIRM = f"(?P<employer>{_PROPER})"
_NOT_EMPLOYER = (
    r"\b(?:night|nights|home|it|this|that|you|hours?|least|weekends?|moment|pace|fun|free|myself|desk|and"
    r"|\d+(?:[ap]m)?)\b"
)
_NAMED = r"project (?-i:[A-Z])[\w-]*"
_THE = f"(?:(?:(?:phase|part|stage) \\w+ of )?(?:the|my|our) |(?={_NAMED}))"
_PROJECT = (
    rf"(?P<name>{_NAMED}|(?:(?!{FUNCTION_WORD} )[\w+#/.-]+ ){{0,4}}(?:{WORK}|(?<=of the )\w+|(?<=of my )\w+)(?: \d+)?)"
)
_STAGE = (
    r"(?:(?:(?:first|second|final|initial|rough) )?(?:draft|version) of (?:the |my |our )?|v\d of (?:the|my|our) )?"
)
_DONE = (
    "done|finished|completed?|ready|live|deployed|shipped|merged|launched|released|submitted|approved|blocked|delayed"
    "|pushed (?:back|to)|postponed|cancell?ed|paused|fixed"
)
_WE = "(?:(?:we|i|the team|the user|user) )?(?:(?:have|has|finally|ultimately|eventually|all|just|already) )*"
_CHOSE = (
    "(?:(?:decided|agreed|opted) (?:on|for|to (?:use|go with|stick with|switch to)|to|that)|settled on"
    "|ended up (?:choosing|picking|going with|using)|chosen?|picked"
    f"|let'?s (?:go with|stick with)(?= (?-i:[A-Z])|.{{0,20}}{DECISION_TOPIC})|(?<=we )went with"
    "|(?<=we )(?:are going|will go) with|(?<=we )(?:will (?:use|be using)|are going to use)(?= (?-i:[A-Z])))"
)
_WHY = "(?: (?:because|since|as it|over|instead of) .{1,80})?"
_NOT_CHOICE = (
    r"^(?:it|this|that|them|you|your|up|ask|go to bed|do some|try|give it|get an?|take a (?:break|nap)|call it)\b"
    r"|\b(?:today|tonight|whether)\b|^\w+ it\b"
)
_NOT_VERDICT = rf"{_NOT_CHOICE}|^(?!to |that |we )(?-i:[a-z])"


def _taste(pattern: str, value: str, text: str = "{said}", *, retracts: bool = False) -> Rule:
    return Rule("preference", "preference:{v}", pattern, text, value, _NOT_THING, each=True, retracts=retracts)


def _allergy(pattern: str, text: str = "Allergic to {v}", *, retracts: bool = False) -> Rule:
    veto = (
        r"\b(?:it|this|that|you|no|not|any|anything|nothing|mornings?|mondays?|work|people|nonsense|drama|meetings)\b"
    )
    value = "" if retracts else "{v}"
    return Rule("safety", "allergy:{one}", pattern, text, value, veto, bare=True, each=True, retracts=retracts)


_CAPITALISED = r" [\"“']?(?-i:[^\W\da-z])\w"
_CALLED = rf"{_CAPITALISED}| {GIVEN_NAME}$"
_KNOWN_PLACE = rf"\b{CITY}\b"

_NAMES = (
    Rule("identity", "name", f"{_OWN}name is not {_NAME}", retracts=True),
    Rule("identity", "name", f"(?:please )?(?:do not call|stop calling) me {_NAME}", about="things", retracts=True),
    Rule(
        "identity",
        "name",
        f"(?:the |{_OWN})(?:(?:first|full|real|new) )?name is {_SO}{_NAME}",
        "name is {v}",
        veto=NOT_NAME,
        bare=True,
        sure=f"(?:real|new) name|^(?!the |name ).*(?:{_CALLED})",
    ),
    Rule(
        "identity",
        "name",
        f"(?:{_IS}(?:called|named)|go(?:es)? by|(?:have )?changed my name to|prefers? to be called) {_NAME}",
        "name is {v}",
        veto=NOT_NAME,
        sure=f"name|{_CALLED}",
    ),
    Rule(
        "identity",
        "name",
        "(?:(?:you can|you may|please|just|everyone|everybody|(?:most )?people|(?:my )?friends|they|usually|all|often"
        "|mostly) )*"
        f"(?:calls? me|address me as|refer to me as) {_NAME}",
        "name is {v}",
        veto=NOT_NAME,
        about="things",
        sure=_CALLED,
    ),
    Rule(
        "identity",
        "name",
        f"am (?P<v>{_CAPITAL}(?: {_CAPITAL})?|{GIVEN_NAME})(?: from (?:(?P<hometown>{CITY})|.{{2,30}}))?",
        "name is {v}",
        veto=NOT_NAME,
        about="user",
        sure=NEVER,
    ),
    Rule(
        "identity",
        "name",
        f"is (?P<v>{_CAPITAL}(?: {_CAPITAL})?)",
        "name is {v}",
        veto=NOT_NAME,
        about="others",
        sure=NEVER,
    ),
    Rule(
        "identity",
        "name",
        f"{_OWN}(?:full )?name is (?P<v>{_CAPITAL}(?: (?:{_CAPITAL}|van|von|de[rnl]?|da|bin|al)){{2,5}})",
        "name is {v}",
    ),
    Rule("identity", "surname", f"{_OWN}(?:surname|last name|family name) is {_NAME}", veto=NOT_NAME),
)

_PLACES = (
    Rule("identity", "city", "no longer lives? t?here", value="", retracts=True),
    Rule(
        "identity",
        "city",
        f"(?:{_NOT}lives? in|{_IS}(?:not|no longer) (?:living|based) in|(?:have )?moved "
        f"(?:out of|away from)) {_PLACE}{_CIRCUMSTANCE}",
        retracts=True,
    ),
    Rule(
        "identity",
        "city",
        f"(?:(?:lives?|resides?)(?: and works?)?|(?:{_IS}|{_HAS}been )(?:living|based|located|settled)"
        f"|{_HAS}lived(?= in .+ (?:for|since|all my) )|{_OWN}home is) (?:here |alone |with (?:my |a |two )?\\w+"
        f"(?: and \\w+)? )?(?:in|(?<=based )out of|(?:just )?outside(?: of)?|near) {_PLACE}{_CIRCUMSTANCE}",
        "lives in {v}",
        veto=NOT_PLACE,
        sure=f"^(?!we are (?:based|located)|.* (?:near|outside|in the) )"
        f"(?:.*{_CAPITALISED}|.*{_KNOWN_PLACE}|(?-i:i live in ))",
    ),
    Rule("identity", "city", f"(?:have )?left (?P<v>{_CAPITAL}(?: {_CAPITAL})?) for good", retracts=True),
    Rule(
        "identity",
        "address",
        rf"(?:lives? at|{_OWN}(?:new )?(?:home )?address is) "
        rf"(?P<v>(?:(?:flat|apt|apartment|unit) \w+ )?\d+[a-z]? [^\W\d][\w .'-]{{3,50}})",
        "address is {v}",
    ),
    Rule(
        "identity",
        "phone",
        rf"{_OWN}(?:new )?(?:(?:cell ?|mobile )?phone|mobile|cell|(?=number))(?: ?number)? is "
        rf"(?P<v>[+(\d][\d ()-]{{5,20}}\d)",
        "phone number is {v}",
        sure="phone|mobile|cell|new",
    ),
    Rule("identity", "email", rf"{_OWN}(?:new )?e-?mail(?: address)? is (?P<v>[\w.+-]+@[\w.-]+)", "email is {v}"),
    Rule(
        "identity",
        "city",
        f"(?:lives? in an? (?:\\w+ ){{1,3}}(?:called|in|near|outside)) (?P<v>{_PROPER})",
        "lives in {v}",
        veto=NOT_PLACE,
    ),
    Rule("identity", "city", f"(?:living|based) in {_PLACE}", "lives in {v}", veto=NOT_PLACE, bare=True, sure=NEVER),
    Rule(
        "identity",
        "city",
        "(?:ha(?:ve|s) )?(?:just |recently |finally |now |since )?(?:moved|relocated) (?:back |here |house )?"
        f"(?:from [\\w ]{{2,24}} )?to {_PLACE}{_CIRCUMSTANCE}",
        "lives in {v}",
        veto=NOT_PLACE,
        bare=True,
        sure=f"{_KNOWN_PLACE}|^(?!(?:we (?:\\w+ ){{0,2}})?moved ).*{_CAPITALISED}",  # not "We moved to Kafka"
    ),
    Rule(
        "identity",
        "city",
        f"{_OWN}(?:(?:current |home )?city|home) is {_PLACE}",
        "lives in {v}",
        veto=NOT_PLACE,
        sure=f"{_KNOWN_PLACE}|{_CAPITALISED}",
    ),
    Rule(
        "identity",
        "hometown",
        f"(?:{_IS}(?:originally )?from|comes? from|grew up in|was born in|{_OWN}hometown is) {_PLACE}(?: originally)?",
        veto=NOT_PLACE,
    ),
)

_HEALTH = (
    Rule(
        "safety",
        "allergy:{one}",
        r"(?P<v>\w+(?: \w+)?) gives? me (?:anaphylaxis|hives|an allergic reaction)",
        "allergic to {v}",
        veto=_NOT_THING,
        about="things",
    ),
    _allergy(f"{_IS}(?:not|no longer) (?:actually )?allergic to {_THING}", retracts=True),
    _allergy(f"(?:{_IS})?{_SO}allergic to {_THING}{_RATHER}", "is allergic to {v}"),
    _allergy(f"{_HAS}(?:an? )?(?:\\w+ )?allerg(?:y|ies) to {_THING}", "is allergic to {v}"),
    _allergy(
        f"{_HAS}(?:an? )?(?:(?:severe|serious|mild|bad|life-threatening) )?(?P<v>\\w+(?: \\w+){{0,2}}) allerg(?:y|ies)",
        "{said}",
    ),
    Rule(
        "safety",
        "condition:{v} intolerance",
        f"(?:{_IS}|{_HAS}(?:an? )?)?(?P<v>lactose|gluten|dairy|fructose)[- ]intoleran(?:t|ce)",
    ),
    Rule(
        "safety", "condition:{v}", f"(?:{_NOT}have|{_IS}(?:not|no longer)) (?P<v>{CONDITION})", value="", retracts=True
    ),
    Rule(
        "safety",
        "condition:{v}",
        f"(?:{_IS}|{_HAS}|suffers? from |(?:was|ha(?:ve|s) been) (?:just |recently )?diagnosed with )(?:an? )?"
        "(?:(?:type [12]|type (?:one|two)|severe|mild|chronic|\\w+ (?:weeks|months)) )?"
        f"(?P<v>{CONDITION}(?: and {CONDITION})?)(?: disease| disorder)?{_CIRCUMSTANCE}",
        each=True,
    ),
    Rule("safety", "medicine:{v}", f"(?:takes?|{_IS}(?:on|taking)) (?P<v>{MEDICINE})(?: .{{1,40}})?"),
)

_LIFE = (
    Rule(
        "identity",
        "age",
        f"(?:{_IS}|(?:have )?(?:just )?turned )(?P<v>{NUMBER})(?: years? old| ?yo)?(?: {_AGO})?",
        "is {v} years old",
        sure=r"turned|year|yo$|\b\d\d$",
    ),
    Rule(
        "identity", "age", f"(?:aged? )?(?P<v>{NUMBER}(?= years)|\\d\\d)(?: years old)?", "is {v} years old", sure=NEVER
    ),
    Rule(
        "identity",
        "birthday",
        rf"(?:{_OWN}birthday is (?:on |in )?|was born on )"
        r"(?P<v>(?=.*(?:\d|uary|ber|march|april|may|june|july|august))[\w /-]{3,30})",
        veto="days|weeks",
    ),
    Rule("identity", "blood type", f"{_OWN}blood (?:type|group) is (?P<v>.{{1,12}})"),
    Rule("identity", "job", f"{_IS}(?:not|no longer) an? {_JOB}", retracts=True),
    Rule(
        "identity",
        "job",
        rf"(?P<role>(?:{_IS})?an? (?:\d\d[- ]year[- ]old )?{_JOB})"
        f"(?: (?:at|for) {_FIRM}| from (?P<hometown>{CITY})| (?:living|based) in (?P<city>{_PROPER}))?"
        f"(?P<rest> (?:at|in|for|with|from|by) .{{1,50}})?",
        "{role}{rest}",
        veto=_NOT_JOB,
    ),
    Rule("identity", "job", rf"works? (?:at|for) {_FIRM} as (?P<role>an? (?P<v>[\w -]{{3,40}}))", "works as {role}"),
    Rule("identity", "job", rf"works? as (?P<role>an? (?P<v>[\w -]{{3,40}}?)) (?:at|for) {_FIRM}", "works as {role}"),
    Rule(
        "identity",
        "job",
        rf"(?:works?|{_IS}working|{_HAS}been working) (?:(?:at|for|in) .{{2,30}} )?as an? (?P<v>[\w -]{{3,40}}?)"
        r"(?: (?:at|in|for) .{1,50})?",
        veto="team|result",
    ),
    Rule("identity", "job", f"{_OWN}(?:job|profession|occupation) is (?:an? )?{_JOB}"),
    Rule("identity", "job", r"teach(?:es)? (?P<v>[\w -]{3,30}?)(?: (?:at|in|to) .{1,40})?", veto=_NOT_THING),
    Rule(
        "identity",
        "employer",
        f"(?:{_NOT}works? (?:at|for)|(?:have )?(?:quit|left) my job at) {_EMPLOYER}",
        retracts=True,
    ),
    Rule(
        "identity",
        "employer",
        f"(?:works?|{_IS}working|(?:have )?(?:just )?(?:started|got) (?:working|a (?:new )?job)) "
        f"(?:at|for) {_EMPLOYER}(?: in .{{2,30}})?{_CIRCUMSTANCE}",
        "works at {v}",
        veto=_NOT_EMPLOYER,
        sure=f"{_CAPITALISED}|job",
    ),
    Rule("identity", "employer", f"{_OWN}(?:employer|company) is (?:called )?(?P<v>{_PROPER})", "works at {v}"),
    Rule(
        "identity",
        "school",
        f"(?:stud(?:y|ies|ied) at|graduated from|{_IS}studying at|attends?|go(?:es)? to) (?:the )?"
        f"(?P<v>(?=.*(?:university|college|school|primary|academy)){_PROPER}(?: of {_PROPER})?)",
    ),
    Rule("identity", "workplace", r"works? (?:in |(?=remotely|from home))(?P<v>[\w -]{2,30})", veto=_NOT_THING),
    Rule(
        "identity",
        "studies",
        rf"(?:stud(?:y|ies)|{_IS}(?:studying|majoring in)) (?P<v>(?!{FUNCTION_WORD} )[\w ]{{3,30}}?)(?: at .{{2,40}})?",
        veto=_NOT_THING,
    ),
    Rule(
        "identity",
        "speaks:{v}",
        f"speaks? (?:fluent )?(?P<v>{LANGUAGE}(?:(?:、| and ){LANGUAGE}){{0,4}})(?: fluently)?",
        each=True,
    ),
    Rule(
        "identity",
        "learning:{v}",
        rf"{_IS}learning (?:to play (?:the )?)?(?P<v>(?!{FUNCTION_WORD} )[\w+#]+(?: \w+)?)",
        veto=_NOT_THING,
    ),
)

_GOT = f"(?:{_HAS}|(?:have )?(?:just |recently )?(?:adopted|got) |owns? )"
_AGED = r"(?:\w+[- ](?:year|month)[- ]old )?"
_COMPANY = (
    Rule("person", "breed", f"is an? (?P<v>(?:\\w+ )?{PET})", about="others"),
    Rule(
        "person",
        "name",
        f"{_GOT}(?:an?|one) {_AGED}(?:\\w+ )??(?P<who>{RELATION}) (?:named|called) {_NAME}",
        veto=NOT_NAME,
        about="user",
    ),
    Rule(
        "person",
        "",
        f"{_GOT}(?:an?|{NUMBER}) {_AGED}(?P<who>{RELATION})s?(?: (?:named|called) .{{2,40}})?",
        value="{said}",
        about="user",
    ),
)

_TASTES = (
    Rule(
        "preference",
        "taken:{topic}",
        r"(?:likes?|takes?|prefers?) (?:my|their) (?P<topic>coffee|tea|steak|eggs|toast|food) (?P<v>.{3,40})",
    ),
    Rule("preference", "diet", f"{_IS}(?:not|no longer) (?:an? )?(?P<v>{DIET})", retracts=True),
    Rule(
        "preference",
        "diet",
        f"(?:{_IS}(?:on )?|{_HAS}(?:been|gone|become) |went |became |follows? |keeps? |eats? )(?:an? )?(?:strict )?"
        f"(?P<v>{DIET})(?: diet| food)?{_CIRCUMSTANCE}",
    ),
    Rule("preference", "diet", f"(?:as|being) an? (?P<v>{DIET})", "is {v}", about="things"),
    Rule(
        "preference",
        "diet:{v}",
        f"(?:{_IS}(?:on )?|follows? |eats? )(?:an? )?(?:strict )?(?P<v>(?:gluten|dairy|sugar|nut)[- ]free"
        f"|low[- ]\\w+(?= diet))(?: diet)?{_RATHER}",
    ),
    Rule(
        "preference",
        "favourite:{topic}",
        f"{_OWN}(?:all-time |new )?fav(?:ou?rite)? (?P<topic>\\w+(?: \\w+){{0,2}}?) (?:is|are) {_SO}{_THING}",
        veto=r"^(?:that|this|it|when|how|not|the one)\b|\byour?\b|\w+ing (?:up|down)",
    ),
    Rule(
        "preference",
        "favourite:{topic}",
        r"(?P<v>\w+(?: \w+){0,3}) is my fav(?:ou?rite)? (?P<topic>\w+(?: \w+)?)",
        "favourite {topic} is {v}",
        veto=_NOT_THING,
        about="things",
    ),
    _taste(f"{_NOT}(?:hates?|dislikes?|minds?) {_VERB}{_THING}", "dislikes", retracts=True),
    _taste(
        f"(?:{_NOT}(?:likes?|enjoys?|loves?|care for)|hates?|dislikes?|detests?|loathes?|despises?"
        "|can ?not (?:stand|bear)|avoids?|prefers? (?:not to|to avoid)"
        f"|{_IS}not (?:really |very )?(?:a (?:big |huge )?fan of|into|keen on|fond of|interested in)"
        f"|{_HAS}an? (?:\\w+ )?(?:aversion to|dislike (?:for|of))) {_VERB}{_THING}{_RATHER}",
        "dislikes",
    ),
    _taste(f"(?:{_NOT}|can ?not )(?:eats?|drinks?) {_THING}{_RATHER}", "dislikes"),
    _taste(f"(?:have )?(?:stopped|quit|gave up|given up) (?:eating|drinking) {_THING}{_CIRCUMSTANCE}", "dislikes"),
    _taste(r"would rather (?:have|eat|drink) (?P<v>\w+(?: \w+)?) than \w+(?: \w+)?", "likes"),
    _taste(r"have gone off (?!(?:track|topic|script|course|sick|work|grid)\b)(?P<v>\w+(?: \w+)?)", "dislikes"),
    _taste(f"prefers? {_VERB}(?P<v>(?!to )\\w+(?: \\w+)?) to (?!be |the point)\\w+(?: \\w+)?", "likes"),
    _taste("can ?not have (?P<v>dairy|gluten|sugar|caffeine|alcohol|milk|nuts|eggs|wheat|soy|pork|meat)", "dislikes"),
    _taste(r"(?:book|choose|pick)s? (?:an? |the )?(?P<v>(?:window|aisle) seats?)", "likes"),
    _taste(r"(?:take|use|drink|eat|choose)s? (?:the )?(?P<v>\w+(?: \w+)?) (?:rather than|instead of) .{2,30}", "likes"),
    Rule("preference", "diet:{v}", f"{_IS}(?:a )?(?P<v>teetotal(?:l?er)?)"),
    _taste(f"{_NOT}(?P<v>smoke|drink)s?", "dislikes"),
    _taste(
        f"(?:likes?|loves?|enjoys?|adores?|prefers?|{_IS}(?:an? (?:big |huge |massive )?fan of|into|keen on|fond of"
        "|passionate about|obsessed with)"
        f"|{_HAS}always (?:loved|liked|enjoyed)|{_OWN}hobb(?:y is|ies are|ies include)) {_VERB}{_THING}{_RATHER}",
        "likes",
    ),
    _taste(f"{_IS}an? (?:big |huge |massive )?(?!big|huge)(?:total )?(?P<v>\\w+(?: \\w+)?) (?:fan|lover)", "likes"),
    _taste(r"(?:drinks?|plays?) (?:the )?(?P<v>(?!an? )\w+(?: \w+)?)(?: (?:every|on) \w+(?: \w+)?)?", "likes"),
    Rule(
        "preference",
        "tool:{v}",
        rf"(?:uses?|codes? in|programs? in) (?P<v>{_CAPITAL})(?: (?:for|at|to|as) .{{2,40}})?",
        about="user",
    ),
    Rule(
        "preference",
        "habit:{v}",
        r"(?P<v>(?:go|run|swim|keep|practi[sc]e|walk|cycle|wake|get up|work out|train|volunteer"
        r"|meditate)\b.{0,40} every \w+(?: \w+)?)",
    ),
)

_WORK_RULES = (
    Rule(
        "decision",
        "decision:{topic}",
        f"{_WE}{_CHOSE} {_THING} (?:for|as) (?:the|our|my) (?P<topic>\\w+(?: \\w+){{0,2}}?){_WHY}",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{topic}",
        f"{_WE}{_CHOSE} (?P<v>(?:\\w+ ){{0,3}}(?P<topic>{DECISION_TOPIC})(?: \\w+)?){_WHY}",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{v}",
        f"(?=we|let|the team|.{{0,24}}(?:decided|settled)){_WE}{_CHOSE} {_THING}{_WHY}",
        veto=_NOT_CHOICE,
        about="things",
    ),
    Rule(
        "decision",
        "decision:{v}",
        f"(?:(?:the|our|my) )?(?:final )?decision is {_THING}{_WHY}",
        veto=_NOT_VERDICT,
        about="things",
    ),
    Rule(
        "project",
        "project:{name}:deadline",
        f"{_THE}{_PROJECT}(?: is due|(?:'s)? deadline is) {_THING}",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}:deadline",
        f"(?:the|my|our) deadline (?:for {_THE}{_PROJECT} )?is {_THING}",
        about="things",
        sure="deadline for | now ",
    ),
    Rule(
        "project",
        "project:{name}:uses:{v}",
        f"(?:my |our |(?={_NAMED})){_PROJECT} (?:uses|runs on|is (?:written|built) (?:in|on|with)) {_THING}",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}",
        f"{_THE}{_STAGE}{_PROJECT} (?:is|are|has been|have been|was|went|got) "
        "(?:(?:now|finally|already|still) )?"
        f"(?P<v>(?:(?:almost|nearly|half|halfway|mostly|not|\\d+%) )?(?:{_DONE}|on hold"
        "|in (?:review|progress|testing|beta"
        "|production)|waiting)\\b.{0,60})",
        about="things",
    ),
    Rule(
        "project",
        "project:{name}",
        f"{_IS}(?P<v>working on|building|developing|writing) (?!an? project$)(?:an? |{_THE}){_PROJECT}"
        "(?: (?:for|in|about|called|on|with|that|to) .{1,60})?",
        about="user",
    ),
    Rule(
        "project",
        "project:{name}",
        "(?:have )?(?:just |finally |already )?(?P<v>finished|completed|shipped|deployed|launched|submitted|merged) "
        f"{_THE}{_STAGE}{_PROJECT}{_CIRCUMSTANCE}",
        about="user",
    ),
)

RULES = (*_NAMES, *_PLACES, *_HEALTH, *_LIFE, *_COMPANY, *_TASTES, *_WORK_RULES)
