"""English patterns, matched without regard to case. `{name}` stands for another pattern, in every language."""

from jiyi.text.requests.english import AUXILIARY, OPENING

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
}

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
