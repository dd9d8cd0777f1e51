"""How secrets are named and given in English. Patterns ignore letter case."""

TRIGGERS = (
    "pass",
    "pasw",
    "key",
    "token",
    "secret",
    "login",
    "log in",
    "sign in",
    "cred",
    "cvv",
    "cvc",
    "code",
    "combination",
)
"""Every label holds one of these, or `SHORT_TRIGGER`."""
SHORT_TRIGGER = r"p(?:in(?<![a-z]pin)|[s/]?wd?|sk|asw)(?![a-np-z])"

_START = r"(?:(?<![a-z])|(?<=\\[nrt])|(?-i:(?=[A-Z][a-z])))"
_END = "(?![a-z]|[_-](?:min|max|len|policy|reset|expir|field|file|path|url|type|count|limit|required|enabled))"
PASSWORD = (
    rf"(?:(?<!1)pass?[ _-]?words?|passwd|passwrod|pass[ _-]?(?:phrase|code)|{_START}(?:ps?wd|p/?w|psw|psk"
    rf"|pin[ _-]?(?:code|number)|(?:unlock|lock|door|gate|alarm|safe|garage|access|entry) code"
    r"|code(?= (?:for|to) (?:my|the|our) (?:\w+ )?(?:phone|door|gate|safe|alarm|lock|garage)\b)"
    rf"|(?:safe|lock) combination|(?:wi-?fi|wpa2?|network) key)){_END}"
)
WEAK = rf"{_START}(?:pin|pass){_END}(?<!boarding pass)(?<!bus pass)(?<!season pass)"
"""Labels that are also everyday words."""
KEY = (
    rf"{_START}(?:(?:api|access|secret|private|app|auth|licen[sc]e|encryption|signing|master|account|subscription)"
    rf"[ _-]?key(?:[ _-]?(?:id|secret))?|(?:api|access|auth|bearer|refresh|session|bot|github|secret)[ _-]?token"
    rf"|(?:client|app|api|jwt|webhook)[ _-]?secret|secret[_-]?id|(?<=_)(?:token|secret)|(?:token|secret)(?==)){_END}"
)
WEAK_KEY = rf"{_START}(?<!public[ _])(?<!cache[ _])(?<!primary[ _])(?:key|token|secret|credentials?){_END}"
CVV = rf"{_START}(?:cv[vc]2?|security code){_END}"

_OWNER = (
    r"(?:(?:for|of|on|to|at|in|from(?! \S{0,40}\d)|(?:that )?(?:i|we|you|they|he|she) "
    r"(?:use|set|chose|got|gave|have|picked)d?)"
    r"(?: (?!(?:and|but|is|was|so)\b)[\w.@'/-]{1,40}){0,7}?(?: |(?=:)))?"
)
_NOW = (
    "(?:(?:now|still|just|actually|currently|simply|always|literally|probably|here|there|today|also|again"
    "|really) ){0,2}"
)
_BECAME = "(?:changed|set|reset|updated|switched)(?: it)? (?:to|as)"
STATES = (
    rf"{_OWNER}{_NOW}(?:(?:(?:is|was|'s|has been|has|got) {_NOW})?{_BECAME}|is|was|are|'s"
    r"|(?:will|should|would|might) be"
    rf"|used to be|remains|becomes|(?=:))(?![a-z])(?: {_NOW}(?:as follows|this(?=:))?)?"
)
"""From a label to its value."""
BESIDE = rf" {_OWNER}(?:from|to|as|of|-) "
SETS = r"\b(?:chang|set|reset|updat|switch|mak|made)\w{0,4} (?:[\w'-]{1,20} ){0,4}"
SET_TO = rf" {_OWNER}(?:to be|to(?! [a-z]+ [a-z]+ [a-z])|as) "
RETURNS_TO = (
    rf"[^\n\0]{{0,60}}?\b(?:it(?:'?s| is| was)|(?:the |my )?(?:new|old|current) one(?:'s| is| was)|mine is|{_BECAME}"
    rf"|here it is|(?:i )?(?:tried|typed|entered))\b ?{_NOW}"
)
"""From a label to a later clause that gives its value."""
ANOTHER = (
    rf"[,.;]? (?:(?:and|but|no|sorry|wait|oops),? ){{0,2}}"
    r"(?:to|or|and|not|->|i mean|(?:for|on|at) \w+,? (?:it(?:'s| is)|is|i use)|(?:my|the) \w+ one is"
    rf"|{_NOW}it(?:'s| is)|(?:i )?{_BECAME}"
    rf"|(?:the |my )?(?:new|old|other) (?:one )?(?:is|was|will be)) {_NOW}"
)
NAMES_IT = (
    r"(?: an? (?:good|strong|safe|secure|bad|weak|ok|decent) (?:enough )?"
    rf"|(?:,| ?[-—])? ?(?<![a-z])(?:is|was|as|for|will be|(?:that|which)(?:'s| is)) {_NOW}"
    r"(?:my|the|our|your|his|her|a) "
    rf"(?:[\w'-]{{1,20}} ){{0,3}})"
)
"""From a value to the label after it."""
WORD_OPENING = r"(?:^|\b(?:use|set|using|try) |[.,:] )$"
HANDS_OVER = r"[:=—]\s{0,3}|(?:[,.!?]| -)\s{1,3}|\b(?:is|was|be|it'?s|use|using|with|try|chose|picked) "
"""What may stand right before a value that is far from its label."""
SOMETHING_ELSE = (
    r"\b(?:user ?(?:name)?|account|name|id|number|no|order|ticket|error|code|version|model|e-?mail|phone|ssid|host|port"
    r"|server|file|year|room|date|https?|hashe?d?|encrypted|locked|got|says|address|laptop|device)\W{0,3}"
)
"""Names another thing, whose value follows."""
COMPOUND = " (?:manager|policy|reset|field|hash|length|hint|generator|app|vault|file|to success|format)"
ANY_ONE = r"\b(?:an?|each|every|any|no|good|strong|weak|best|common) (?:[a-z-]{1,14} )?"
"""Before a label, this makes it talk about passwords in general."""
LOGIN = (
    r"\b(?:(?:log ?in|credentials|creds)(?: details)?(?: for [\w .]{1,30}?)?(?: is| are|:| with| as)|sign in with"
    r"|user(?:name)? ?(?:/|and) ?pass(?:word)?(?: are| is|:)) {1,3}[\w.@+-]{2,64}(?: ?/ ?|:| and )(?!/)"
)
"""A user's name, which the password follows."""

ASKS = (
    r"\b(?:what(?:'s| is| was)|enter|provide|type|tell me|give me|send(?: me)?|share|paste|need|confirm|have|choose"
    r"|what|which)(?: [\w'-]{1,20}){0,5} "
)
DECLINES = r"(?:\bnot|n't|\bnever|\bmasked|\bhidden|\bsaved|\bnoted)(?: [\w'-]{1,20}){0,5} "
ASKS_AFTER = r"(?:,? please[.?]?|:)\s*$"
ANSWER_OPENING = (
    r"(?:sure|ok|okay|yes|yeah|oh|um|i think|it(?:'?s| is)|that(?:'s| is)|here(?: it is| you go|'s)?|use|try)\b"
)

UNIT = (
    r" ?(?:char|digit|letter|bit|byte|day|week|month|year|hour|minute|second|time|word|token|attempt)s?(?:acters?)?\b"
)
ID_NUMBER = r"\b(?:(?:national|resident|chinese|my) id|id(?= (?:card|number|no))|identity)(?: card)?\b"
CARD = r"\b(?:(?:credit|debit|bank|my|payment) card|(?<![a-z] )card|visa|master ?card|amex|unionpay)\b"
OTHER_NUMBER = (
    r"\b(?:order|tracking|invoice|shipment|parcel|package|waybill|booking|confirmation|reference|ref|ticket|serial|imei"
    r"|isbn|transaction|receipt|barcode|ean|sku|case|policy|timestamp|reservation|tweet)(?:s|id|no|number)?\b"
)
NUMBER_LINK = r"(?:number|num|no|id|code|is|was|s|are|reads|for (?:my|the|this) [a-z]+)(?![a-z])"
OTHER_NUMBER_AFTER = rf" is (?:my|the|our) (?:[a-z]+ )?{OTHER_NUMBER}"

_FUNCTION = """a an the this that these those it its i me my mine you your yours he she him his her we us our they
    them their and or but so if when once after before because as at on in to for from with without by of about up out
    back over under not no is are was were be been being am do does did has have had will would can could should must
    what which who how why where here there now then later soon today tomorrow tonight yesterday again too very really
    just still also all some any every something anything nothing please btw thanks ok okay though lol only never
    always quite pretty rather way kind kinda sort somewhere like one more less much both either neither such than
    until since while already almost getting going gonna yes yeah nope sorry hello hi thank don't isn't it's i'm can't
    won't"""
FUNCTION_WORDS = frozenset(_FUNCTION.split())
_DESCRIBING = """weak strong long short wrong right correct incorrect invalid valid safe unsafe secure insecure good
    bad fine great easy hard simple complex difficult old new same different similar identical empty blank missing
    lost gone forgotten stolen broken known unknown hidden shown written sent kept set reset private public personal
    confidential important essential crucial vital necessary unnecessary mandatory optional unique random common
    obvious temporary permanent default expiring working failing leaking changing case case-sensitive sensitive
    insensitive visible invisible terrible horrible awful stupid dumb silly rubbish garbage trash crap lame annoying
    embarrassing confusing boring ready due inside outside above below next last first enough better worse best worst
    stronger weaker longer shorter safer easier harder secret active inactive dead live free busy slow fast open plain
    plaintext text numeric alphanumeric lowercase uppercase used made based taped two three four five six seven eight
    nine ten twelve sixteen characters digits letters numbers symbols words days manager protection authentication
    security policy hash bcrypt string field input everywhere nowhere anywhere elsewhere ancient perfect solid decent
    tricky complete done stuck insane ridiculous impossible unclear clear cancel skip stop help none nevermind never
    mind forgot wait later idk dunno sure quit exit continue maybe hmm why whatever nah pass key part super extra far
    well often sometimes somehow prone subject likely unlikely vulnerable given taken chosen found held hold minimum
    maximum email account username user login name birthday length strength recovery change history strongest weakest
    risky useless toast off down"""
ORDINARY = FUNCTION_WORDS | frozenset(_DESCRIBING.split())
"""Words that describe a password, or answer a question, more often than they are one."""
ORDINARY_ENDING = r"(?-i:[A-Za-z][a-z-]{2,}(?:[^e]ed|[ai]ble|less|ous|ally|ely|tly|tion|ment))"
CLAUSE_END = (
    r"[ \t]*(?:$|[^\sa-z0-9]|[\r\n])"
    r"| (?:and|but|so|if|please|btw|now|for|in case|by the way|thanks|lol|though|ok|okay|with)\b"
)
PHRASE = rf"(?: (?!(?:and|but|so|if|please|btw|now|for)\b)[a-z0-9]{{1,20}}+){{1,11}}?(?={CLAUSE_END})"
"""The further words of a passphrase."""
