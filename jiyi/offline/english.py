"""What the offline model knows of English, beyond the tables in jiyi.text.requests."""

from jiyi.text.requests.english import AUXILIARY, OPENING

# Reading what the user says.

CUES = {
    # How a clause follows another
    "dependent": r"^(?:he|she|it|they|his|her|its|their|that|which|lives?|works?|likes?|loves?|hates?|because)\b"
    r"|\b(?:it|them|him|there)\b",
    "speaker": r"\b(?:i|me)\b",
    "pronoun": r"\b(?:he|she|it|they|him|his|her|its|their|them)\b",
    "preamble": rf"^{OPENING}*(?:(?:remember|note|keep in mind|don't forget|for the record|fyi|by the way)"
    r"(?: that| this)?\W+(?=\w))",
    # Whether a statement still holds
    "negative": r"n't\b|\b(?:not|no|never|cannot|dont|doesnt|hates?|dislikes?|detests?)\b",
    "ended": r"\b(?:quit|stopped|gave up|given up|sold|cancell?ed|called off|no longer|anymore|any more)\b",
    "cancelled": r"\b(?:cancell?ed|called off)\b",
    "past": r"\b(?:used to|use to|previously|formerly|years ago|as a (?:kid|child)|before\W*$|my (?:old|previous))",
    "changed": r"\b(?:now|moved|changed|switched|rescheduled|postponed|pushed|actually|instead|updated?|new|correction"
    r"|these days|anymore|no longer|after all)\b",
    "correction": r"^(?:(?:no|sorry|oops|wait|actually|correction|my mistake|my bad|scratch that)\W+)+"
    r"(?=it's|it is|i meant?|make (?:that|it))|^(?=i meant )",
    "favourite": r"\b(?:favou?rite|most|best)\b",
    "stranger": r"\b(?!it|he|she|that|there|what|where|who|when|let|today|tomorrow|{when})(?-i:[A-Z][a-z]+)'s",
    # What a question asks for
    "frame": rf"^{OPENING}+|\b(?:(?:can|could|would|will) you (?:please )?)?(?:(?:tell|remind|give|show) me(?: of"
    rf"| about)?"
    r"|(?:do you (?:still |happen to )?|you )?(?:remember|recall|know)|any idea|i (?:forg[eo]t|wonder)"
    r"|i (?:can't|don't) (?:remember|recall)|i(?: want| need|'d like) to know|(?:say|list)(?= my)"
    r"|did i (?:say|tell you|mention)|i (?:said|told you|mentioned)|earlier|whether)\b",
    "recollection": r"\b(?:remember|recall|know|tell me|remind me)\b(?! if| whether)",
    "asks name": r"\bwho (?:am i|i am)\b|\b(?:address|call) me\b",
    "asks job": r"\bwhat (?:do |does )?(?:i|my \w+) do\W*$",
    "asks where": r"\bwhere",
    "asks when": r"\bwhen\b|\b(?:what|which) (?:time|day|date|year|month)\b|\bhow (?:often|soon)\b",
    "asks number": r"\bhow (?:many|much|old|long|far|tall|big|heavy)\b|\bwhat(?:'s| is| was) .*\bnumber\b",
    "asks who": r"\bwho(?:m|se)?\b",
    "asks why": r"\bwhy\b|\bhow come\b",
    "asks what": r"\b(?:what|which|how)(?:'?s)?\b",
    "asks whether": rf"^\W*(?:{AUXILIARY}|can't|if)\b|, (?:right|correct|don't i|isn't it)\W*$",
    "asks for a thing": r"\b(?:where|who)(?:'s| is| are| did i (?:put|leave)| do i keep)\b",
    "verb form": r"\w(?:ed|ing|ly)$",
    "both ways": r"\bor not\b",
    "asks either": r"\bor\b",
    "asked noun": r"\b(?:what|which|how many)(?: (?:kind|sort|type)s? of)? (?!{when})",
    "measure": "",
    "asks assistant": r"\byou (?:just )?(?:say|said|tell|told|recommend|suggest|mention|give|gave)\w*\b(?<!you tell)",
    "advice": r"\b(?:how (?:do|can|to)|should i|can i)\b",
    "follow-up": r"^(?:(?:ok|okay|thanks|so)\W+)?(?:(?:and )?(?:what|how) about|and)\b",
    "my last words": r"\bwhat (?:did|was) (?:i (?:just )?(?:say|saying|ask|tell)(?: you)?"
    r"|my (?:last|previous) (?:message|question)|the last thing i (?:said|asked))(?: just now| before| earlier"
    r"| last)?\W*$"
    r"|\bwhat i just (?:said|asked)",
    "your last words": r"\bwhat did you (?:just )?say\W*$|\b(?:say that again|repeat that)\b",
    # What a line gives
    "gives when": r"{when}|\b(?:at|by|until|around|in) {number}"
    r"|\b(?:after|before|during|spring|summer|autumn|winter)\b",
    "gives where": r"\b(?:in|at|on|under|behind|inside|near|by|beside|above|below|from|to|into|onto|between|with"
    r"|opposite|outside|underneath|for)\b(?! (?:the |a )?(?:(?:\d\d? )?{when}|\d\d?\W*$))|\b(?:upstairs|downstairs"
    r"|visit\w*"
    r"|(?:hometown|address|venue|location) is)\b",
    "gives who": r"\b(?:is|are|was|'s) (?!(?:on|at|in|an?|very|so|really|too|\w+ing)\b)|\b(?:named|called|name)\b"
    r"|\b(?!{when}|i\b|my\b|the\b|our\b|we\b)(?-i:[A-Z])|\b(?:with|by|to|from|for) (?!{when})|\b{person}\b",
    "gives why": r"\b(?:because|since|due to|so that|reason|as it|for the|to \w+)\b",
    # Small talk
    "how are you": r"\bhow(?: are|'re| r) (?:you|u|things)\b|\bhow's it going|\bwhat'?s up\W*$|\bare you there\b",
    "thanks": r"\b(?:thanks?(?! to\b)|thx|cheers|much appreciated|appreciate it)\b",
    "assent": r"^\W*(?:(?:ok|okay|yes|yeah|yep|no|nope|sure|fine|cool|great|nice|good|really|wow|huh|hm+|lol|(?:ha)+"
    r"|all ?right|got it|i see|never ?mind|forget it)\b\W*)+$",
    "goodbye": r"\b(?:bye|goodbye|good ?night|see (?:you|ya)|talk (?:to you )?later)\b",
    "about you": r"\b(?:who|what) are you\W*$|\byour name\b|\bwhat can you do\b|\b(?:which|what) model are you"
    r"|\bare you (?:an? )?(?:ai|bot|robot|human|real|chatgpt|gpt)|^help\W*$|\bintroduce yourself",
    "unsaying": r"(?<!n't )(?<!not )(?<!i )\b(?:forget|erase|delete|remove|wipe)\b|\bnever told\b"
    r"|\btake (?:it |that )?back\b"
    r"|(?:n't|not|stop) (?:\w+ ){0,3}(?:remember|keep|stor|sav)",
    "forget": rf"^{OPENING}*(?:(?:can|could) you (?:please )?)?(?:forget|delete|erase|wipe)\b",
    "reminder": r"\b(?:remind me (?:to|at|in|on|tomorrow)|wake me|set (?:an? |my )?(?:alarm|timer|reminder)"
    r"|(?:call|ping|text|notify) me (?:when|at|if))\b",
    "style": r"\b(?:(?:from now on|always|please|never)\W+(?:\w+ )?(?:answer|reply|respond|speak|write)"
    r"|keep (?:your )?(?:answers|replies))\b|^(?:answer|reply|respond) ",
    # Requests for the tools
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
"""Patterns, matched without regard to case. `{name}` stands for another pattern, in every language."""

FIRST_PERSON = [
    (r"\b(?:the )?user's\b", "my"),
    (r"\b(?:the )?user is\b", "I am"),
    (r"\b(?:the )?user (live|like|love|work|prefer)s\b", r"I \1"),
    (r"\band (live|like|love|work|prefer)s\b", r"and I \1"),
    (r"^(?:user|human): *", ""),
    (r"\bthe user\b", "I"),
]
"""Turns a summary's "the user" back into "I"."""


SIGNS = {
    "deadline": r"\b(?:by|before) (?:the )?{when}",
    "medicine": r"\d ?mg\b",
    "job": r"\b(?:i'm|i am|is|[sh]?he's) an? (?!bit|little|big|huge|fan|veg|morning|night|good|bad|great|member|very"
    r"|cat|dog|coffee|tea)|\bworks? (?:at|for|in)\b",
    "age": r"\b(?:i'm|am|is|he's|she's|turn(?:ed|s|ing)?) (?:\d\d?|{number})\b(?! ?(?:cm|kg|ft|feet|foot|%|[:'.]\d))"
    r"|\byear-old|^i'm \w+, \d\d\b",
    "name": r"(?:\b{person}s?,?|\bis) (?!{when})(?-i:[A-Z][a-z])",
    "height": r"\d ?(?:cm|ft|feet|foot)\b|\d'\d",
    "weight": r"\d ?(?:kg|kilos?|lbs?)\b",
    "email": r"\w@\w",
    "cost": r"[$€£]\d|\d (?:dollars|euros|pounds|bucks)",
    "address": r"\d \w+ (?:street|st|road|rd|avenue|ave|lane|drive)\b",
    "origin": r"\b(?:is|are|^) ?from\b|\bborn in [a-z]",
    "hobby": r"\b(?:likes?|loves?|enjoys?) \w+ing\b",
    "appointment": r"\b(?:see(?:ing)?|booked|have) (?:the|my|a) (?:dentist|doctor|vet)",
}
"""Patterns that show a concept where no word names it."""


# Reading a request for a tool.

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


# What the model says.

PHRASES = {
    # Small talk
    "acknowledged": "Got it.",
    "confirmed": "Got it, {facts}.",
    "noted": "Noted: {facts}.",
    "and": " and ",
    "assent": "All right.",
    "greeting": "Hello!",
    "greeting by name": "Hello, {name}!",
    "introduced": "Nice to meet you, {name}.",
    "how are you": "I'm here and ready. How can I help?",
    "thanks": "You're welcome.",
    "goodbye": "Goodbye!",
    "about you": "I'm jiyi's offline model. I can recall what you have told me, look up the weather, the time and"
    " exchange rates, and do sums.",
    "not yet": "Nothing is erased yet.",
    "forget": 'Nothing was erased. To erase something from my memory, name it: "forget where I live".',
    "reminder": "I can't set alarms or send reminders.",
    "style": "As the offline model I can't change how I answer, but a configured model can.",
    "unknown": "I don't know. I can't find that in what you've told me.",
    "general": "I don't know. I'm the offline model: set OPENAI_API_KEY to get real answers.",
    "no tool": "I don't know: I have no tool for looking that up here.",
    # Memory
    "name": "Your name is {value}.",
    "city": "You live in {value}.",
    "unknown name": "I don't know your name yet.",
    "unknown city": "I don't know where you live yet.",
    "unknown user": "I don't know anything about you yet.",
    "quoted": "“{text}”",
    "user": "You told me: {text}.",
    "fact": "I remember: {text}.",
    "assistant": "I said: {text}.",
    "shared": "From {origin}: {text}.",
    "yes": "Yes.",
    "no": "No.",
    "my last words": "You said: “{text}”",
    "your last words": "I said: “{text}”",
    "nothing said": "Nothing has been said in this conversation yet.",
    # Tools
    "which city": "Which city should I look up?",
}


TO_USER = {
    "user": [
        (
            r"(?=(?:name|surname|last name|family name|address|phone|email|birthday|blood|job|profession|occupation"
            r"|hometown|hobb|fav|all-time|new ))",
            "your ",
        ),  # Birthday is May 3
        (r"has\b", "you have"),  # Has asthma
        (r"was\b", "you were"),  # Was born in Leith
        (r"studies\b", "you study"),  # Studies law
        (r"(do|go|teach)es\b", r"you \1"),  # Does not eat pork
        (r"(?!always)([a-z]+[^\Wsu])s(?= |$)", r"you \1"),  # Likes jazz
        (
            r"(?=(?:can|cannot|would|never|no longer|grew|went|became|studied|graduated|stopped|quit|gave|attend|book"
            r"|choose|pick|get|practi[cs]e|program)\b)",
            "you ",
        ),  # Cannot stand cilantro
        (r"(?=[a-z\d])", "you're "),  # Allergic to peanuts
    ],
    "person": [
        (r"has\b", "you have"),  # Has a dog
        (r"(own|adopted|got)s?\b", r"you \1"),  # Adopted a cat
        (r"(?=[a-z])", "your "),  # Sister lives in Bergen
    ],
}
"""How the text of a fact, about the user or a person of theirs, opens when it is said to them. The first fit counts."""
