"""English requests for the tools."""

CUES = {
    "look up": r"\b(?:check|look up|tell me|give me|show me|get me|compare|convert|calculate|compute|work out|evaluate"
    r"|(?:want|like|need) to know|i wonder|let me know|find out|please)\b",
    "weather": r"\b(?:weather|forecast|temperatures?|rain\w*|snow\w*|sunny|cloudy|windy|stormy?|foggy|humid|drizzl\w+"
    r"|umbrella|brolly|sunscreen|(?:need|take|bring|wear|pack) an? (?:\w+ )?(?:jacket|coat|sweater|jumper)"
    r"|what (?:should i|to|do i) wear|how many degrees|like outside|(?:it|be) nice (?:out|(?:this |on )?{when})"
    r"|(?:warm|cold|hot|cool)(?:t?er|t?est)"
    r"|(?:it|be|how|get|\w+ is) (?:very |too |still |really |going to be )?(?:cold|hot|warm|chilly|freezing)"
    r"|(?:cold|hot|warm|chilly) (?:today|tomorrow|outside|now))\b",
    "bare weather": r"^(?:(?:the|current|today's|tomorrow's|\d+[- ]day|weekend) )*(?:weather|forecast|temperature)\b"
    r"(?!.*\b(?:is|was|has|looks|seems|sucks|\w+ed)\b)|^(?!.*\b(?:i|nice|lovely|great|good|bad|awful|terrible|beautiful"
    r"|horrible|what|this|such|perfect|crazy|cold|hot|the)\b)[\w' ]{2,30} (?:weather|forecast)(?: {when}| now)?\W*$",
    "not weather": r"\b(?:why|where(?:'s| is| are| did)|who|did i|do i (?:like|prefer|love|hate)|favou?rite|oven|bake"
    r"|cook|boil\w*|body|fever|cpu|sales|revenue|colou?r|poem|story|song|write|explain|causes?|rainbow|thermostat"
    r"|coffee|tea|water|my umbrella (?:is|in))\b",
    "wet": r"\b(?:rain\w*|umbrella|brolly|drizzl\w+|wet)\b",
    "snow": r"\bsnow",
    "compare": r"\b(?:compare[ds]?|comparison|than|versus|vs|warmer|colder|hotter|cooler)\b",
    "home": r"\b(?:here|home|my (?:city|town|area|place)|where i (?:live|am))\b",
    "there": r"(?<!is )(?<!will )\bthere\b|\bthat city\b",
    "someone's place": r"\bmy (?:home ?town|{person})",
    "destination": r"\b(?:(?:going|go|flying|travell?ing|heading|headed|off|trip|driving|moved|moving) to|visiting"
    r"|(?:i'm|i am|we're|be|staying|live|living) in) ",
    "clock": r"\bwhat time (?:is it|it is)\b|\b(?:current|local) (?:time|date)\b|\btoday's date\b"
    r"|(?:^|\b(?:what'?s|what is|me|know|got|have|check|and) )(?:the )?(?:time|date)(?: and (?:time|date|weather))?"
    r"(?: (?:right )?now| today| please| there| tomorrow)*(?: in \w.*)?\W*$|\bwhat time in\b"
    r"|\bwhat(?:'s the| is the)? (?:day|date|year|month)(?: of the week)? (?:is it|it is|is today|is tomorrow|are we)"
    r"|\bwhat(?:'s| is) today\W*$",
    "perhaps clock": r"\btime(?: now)?\W*$",
    "exchange": r"\b(?:convert\w*|exchange|rates?|worth|equals?|equivalent|change|swap)\b",
    "exchange link": r"\b(?:to|in|into|how (?:many|much)|against|vs|per)\b|->|=|/",
    "that amount": r"\b(?:that|it|this)\b",
    "narrative": r"\b(?:did|paid|spent|cost|was|were|bought|changed|exchanged|converted|prefer|should i)\b",
    "reverse": r"\b(?:other way|reverse|vice versa)\b",
    "one unit": r"\b(?:an?|the|per) $",
    "unknown money": r"(?:convert|how much is) {number} (?P<money>[a-z]+(?: [a-z]+)?) (?:to|in|into) ",
    "calculate": r"\b(?:calculate|compute|work out|evaluate|solve)\b",
    "calculation words": r"\b(?:what|whats|s|is|are|how|much|many|does|do|the|of|equals?|equal to|makes?|please|can"
    r"|could"
    r"|you|tell|me|result|answer|value|and|also|then|now|so|ok|hey|get|i|if|quick|about|a|tip|thanks)\b",
    "last result": r"\b(?:that|it|the result)\b",
    "request words": r"\b(?:{when}|weather|forecasts?|temperatures?|time|date|day|days|week|like|outside|out|check|look"
    r"|looking|compare[ds]?|versus|vs|between|celsius|fahrenheit|degrees|current|local|rain\w*|snow\w*|umbrella|cold\w*"
    r"|hot\w*|warm\w*|sunny|windy|general|few|coming|moment|later|know|rn|atm|pls|plz|tmrw|tell|show|give|thanks|hours?"
    r"|good|chance|any|c"
    r"|f)\b",
}

SPANS = [
    (r"\bday after tomorrow\b", 2, 1),
    (r"\btoday (?:and|or) tomorrow\b", 0, 2),
    (r"\btomorrow", 1, 1),
    (r"\bnext week\b", 1, 7),
    (r"\bweek\b", 0, 7),
    (r"\b(?:few|coming) days\b", 0, 3),
    (r"\b(?:today|tonight|now)\b", 0, 1),
]
"""A pattern, the first day that it means (today is 0), and how many days."""
COUNTED_DAYS = r"(\d+)[- ]days?\b"
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKEND = "weekend"

PLACE_PREPOSITION = r"\b(?:in|for|at|on|of|about|between|compare|and|or|with|than|compared? to|vs|versus)\W+$"
NAME_PARTICLES = frozenset({"of", "de", "del", "da", "do", "upon", "am", "la", "es"})
NAME_WORDS = frozenset({"new", "city", "town", "nice"})
"""Ordinary words that are also parts of place names."""

_N = r"(-?[\d.]+)"
OPERATIONS = [
    (rf"(?:the )?square root of {_N}", r"sqrt(\1)"),
    (rf"(?:the )?cube root of {_N}", r"cbrt(\1)"),
    (rf"(?:the )?factorial of {_N}", r"\1!"),
    (r" factorial\b", "!"),
    (rf"\b(?:add|(?:the )?sum of) {_N} (?:and|to) {_N}", r"\1+\2"),
    (rf"\b(?:multiply|(?:the )?product of) {_N} (?:and|by) {_N}", r"\1*\2"),
    (rf"\bsubtract {_N} from {_N}", r"\2-\1"),
    (rf"\bdivide {_N} by {_N}", r"\1/\2"),
    (rf"\bhalf of {_N}", r"\1/2"),
    (r" ?(?:percent|per cent)\b", "%"),
    (r"% (?:of|tip on) \$?", "%*"),
    (r"\b(?:plus|add)\b", "+"),
    (r"\b(?:minus|subtract)\b", "-"),
    (r"\b(?:times|multiplied by|multiply (?:(?:that|it) )?by)\b", "*"),
    (r"\b(?:divided by|over|divide (?:(?:that|it) )?by)\b", "/"),
    (r"\b(?:raised )?to the power(?: of)?\b", "^"),
    (r"\bto the (\d+)(?:st|nd|rd|th)(?: power)?", r"^\1"),
    (r" squared\b", "^2"),
    (r" cubed\b", "^3"),
]

SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "grand": 10**3, "million": 10**6, "billion": 10**9}
DEFAULT_CURRENCIES = ("USD", "EUR")
WORDLIKE_CURRENCIES = ("GBP", "KRW", "ZAR", "VND", "TRY")
"""Those whose names are everyday words too."""
