"""How secrets are named and given in English. Patterns ignore letter case."""

TRIGGERS = ("pass", "pasw", "key", "token", "secret", "login", "cred", "cvv", "cvc", "code")
"""Every label holds one of these, or `SHORT_TRIGGER`."""
SHORT_TRIGGER = r"p(?:in(?<![a-z]pin)|/?wd?(?<![a-z]pw))(?![a-z])"

_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"  # also in DB_PASSWORD and dbPassword
_ALONE = "(?<![a-z_:-])"
_END = "(?![a-z_])"

PASSWORD = (
    rf"(?:(?<!1)pass?(?:words?|wd|phrase|code)|{_START}p(?:/?w|wd)|wi-?fi pass|(?-i:(?<=[A-Z]_)PASS)"
    rf"|{_ALONE}pass(?=[:=] ?[a-z]\w{{0,20}}[!@#$%^&])){_END}"  # A bare "pass" is mostly a ticket or a statement.
)
PIN = rf"{_ALONE}(?:pin(?: ?number)?|(?:unlock|lock|door|gate|alarm|safe|garage) code){_END}"
KEY = (
    rf"(?:{_START}(?:(?:api|access|secret|private|app|auth|licen[sc]e|encryption|signing|master|subscription)[ _-]?key"
    r"|(?:api|access|auth|refresh|session|bot)[ _-]?token|(?:client|app|api|jwt|webhook)[ _-]?secret)"
    rf"|{_ALONE}(?:token|secret)|(?:(?<=my )|(?<=的))key|(?-i:(?<=[A-Z]_)(?:TOKEN|SECRET))){_END}"
)
CVV = rf"{_START}(?:cv[vc]2?|security code){_END}"

_OWNER = r"(?: (?:for|of|on|to|at|i use)(?: (?!(?:and|but|is|was|so)\b)[\w.@'-]{1,30}){1,4}?)??"  # for my bank
STATES = (
    rf"{_OWNER}(?:'s| is| was| are| (?:will|should|[a-z]+ to) be|(?=:)"
    r"|(?: is| was| has been)? (?:changed|set|reset) to)(?: now| still| just)?(?![a-z])"
)
"""From a label to its value: "the password for my bank is"."""
RETURNS_TO = rf"(?:{_OWNER}(?: (?:to|as|from|-|→)|[,.?] (?:now )?it(?:'?s| is)(?: now)?))? "
"""The same, less firmly: "changed my password to", "my PIN? It's", or a mere space."""
HANDS_OVER = r"\b(?:is|was|be) |[:,] "
"""Right before a value that stands further from its label."""
ANOTHER = r"[,;]? (?:to|or|and|(?:but )?now it's|the (?:new|old) one (?:is|was|will be)) "
"""From one value to the next: "from abc123 to xyz789"."""
NAMES_IT = r" (?:(?:is|was|as|for|(?:- )?that's) (?:my|the|our)(?: [\w'-]{1,20}){0,2}|an? (?:good|strong|safe|secure)) "
"""From a value to the label after it: "abc123 is my password"."""
CLAUSE_END = r"[ \t]*(?:$|[\r\n,.;!?)])| (?:and|but|so|if|for|to|please|now|yesterday)\b"
LOGIN = r"\b(?:login|credentials|creds)(?: is| are|:) [\w.@+-]{2,64} ?/ ?"
"""A user's name, which the password follows: "my login is bob / "."""

ASKS = r"\b(?:what(?:'s)?|enter|provide|type|tell me|give me|send|share|paste|confirm)(?: [\w'-]{1,20}){0,4} "
"""Before the label in a request for a secret."""
ANSWER_OPENING = r"(?:sure|ok|okay|yes|i think|it(?:'?s| is)|here(?: it is| you go)|use|try)\b"

UNIT = r"[ -]?(?:char(?:acter)?|digit|bit|byte|day|hour|minute|second|time|word|token|attempt)s?\b"
"""After a number that is an amount: "1024 characters"."""
TALK = (
    r"(?<![a-z])(?:pass(?:wor[dt]|wd|phrase|code)?s?|pwd?|secret|token|key|hash(?:ed)?|your|enter|must|should|not|too"
    r"|required|optional|(?:in)?valid|(?:in)?correct(?! [a-z])|wrong|weak|strong|expired|missing|empty|hidden|redacted"
    r"|masked|example|placeholder|str(?:ing)?|(?:plain)?text|varchar|bcrypt|null|none|nil|true|false|yes|no"
    r"|undefined)(?![a-z])"
)
"""Shows that words in a secret's place only speak of it: "Enter your password", "required"."""

ID_NUMBER = r"\b(?:(?:national|resident|chinese|my) id|id(?= (?:card|number|no))|identity)(?: card)?\b"
CARD = r"\b(?:(?:credit|debit|bank|my|payment) card|(?<![a-z] )card|visa|master ?card|amex|unionpay)\b"
PAYING = r"(?<![a-z])(?:cards?|visa|mastercard|amex|pay|paid|charge|cv[vc]|exp|expiry|expires)(?![a-z])"
"""Near a row of digits, this lets it be a card's."""
OTHER_NUMBER = (
    r"\b(?:order|tracking|invoice|shipment|parcel|package|waybill|booking|confirmation|reference|ref|ticket|serial|imei"
    r"|isbn|transaction|receipt|barcode|ean|sku|case|policy|timestamp|reservation|tweet)(?:s|id|no|number)?\b"
)
NUMBER_LINK = r"(?:number|num|no|id|code|is|was|s|are|reads|for (?:my|the|this) [a-z]+)(?![a-z])"
OTHER_NUMBER_AFTER = rf" is (?:my|the|our) (?:[a-z]+ )?{OTHER_NUMBER}"
