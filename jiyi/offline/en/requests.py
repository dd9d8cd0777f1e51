"""English requests for the tools."""

CUES = {
    "bare weather": r"^(?:(?:the|current|today's|tomorrow's|\d+[- ]day|weekend) )*(?:weather|forecast|temperature)\b"
    r"(?!.*\b(?:is|was|has|looks|seems|sucks|\w+ed)\b)|^(?!.*\b(?:i|nice|lovely|great|good|bad|awful|terrible|beautiful"
    r"|horrible|what|this|such|perfect|crazy|cold|hot|the)\b)[\w' ]{2,30} (?:weather|forecast)(?: {when}| now)?\W*$",
    "not weather": r"\b(?:why|where(?:'s| is| are| did)|who|did i|do i (?:like|prefer|love|hate)|favou?rite|oven|bake"
    r"|cook|boil\w*|body|fever|cpu|sales|revenue|colou?r|poem|story|song|write|explain|causes?|rainbow|thermostat"
    r"|coffee|tea|water|my umbrella (?:is|in))\b",
    "wet": r"\b(?:rain\w*|umbrella|brolly|drizzl\w+|wet)\b",
    "snow": r"\bsnow",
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
    "calculate": r"\b(?:calculate|compute|work out|evaluate|solve)\b",
    "calculation words": r"\b(?:what|whats|s|is|are|how|much|many|does|do|the|of|equals?|equal to|makes?|please|can"
    r"|could"
    r"|you|tell|me|result|answer|value|and|also|then|now|so|ok|hey|get|i|if|quick|about|a|tip|thanks)\b",
    "last result": r"\b(?:that|it|the result)\b",
}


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

DEFAULT_CURRENCIES = ("USD", "EUR")
