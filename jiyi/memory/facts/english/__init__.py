"""The tables for English."""

from jiyi.memory.facts.english.rules import RULES
from jiyi.memory.facts.english.words import CITY, FUNCTION_WORD, LANGUAGE, RELATION, SEVERAL, SYNONYMS
from jiyi.text.grammar import Grammar, one_of

_SLIP = one_of("sorry oops whoops no wait actually typo correction my_bad my_mistake oh scratch_that")
_FILLER = one_of(
    """hi_there hey_there hello_there hi hello hey good_morning good_evening well so also and but plus yes yeah yep
    ok okay btw by_the_way fyi just_so_you_know for_the_record for_context for_what_it_is_worth honestly
    to_be_honest tbh anyway personally thanks thank_you lol haha update quick_update good_news big_news heads_up
    (?:a_bit_)?about_me guess_what these_days nowadays now(?=_i|_my|$) since(?=_i_(?:am|have|live|do)) because(?=_i)
    as(?=_i_am) as_you_know you_should_know(?:_that)? nice_to_meet_you unfortunately sadly in_the_end
    then(?=_i_moved) note(?=$) important"""
)
_ANSWERS = "(?:answers|responses|replies|explanations)"
_ORDER = one_of(
    """answer reply respond write use keep give(?!_up|_in) be speak talk include add show explain avoid format cite
    provide start end put stop skip make list ask tell address translate send suggest recommend mention apologi[sz]e
    assume convert say remind sign stick default"""
)
_POLITE = (
    "(?:(?:please|just|only|can you|could you|you should|you must|i (?:want|need|would like) you to"
    "|make sure (?:to|you)) )*"
)
_ITEM = rf"(?!{FUNCTION_WORD} )[\w-]+(?: [\w-]+)?"
_ADJECTIVE = one_of(
    """safe unique bright modern quiet small big large simple fresh warm cozy cosy dark light strong long short
    clean calm cheap hot cold sweet healthy spicy good straightforward electronic hybrid classic"""
)
_SETTING = (
    r"(?:(?:last|this) (?:week|month|year|spring|summer|autumn|fall|winter)|recently|yesterday|(?:\w+ ){1,4}ago"
    r"|after (?:\w+ ){0,3}\w+)"
    r"(?=,? (?:i|we) (?:have |finally |just )?(?:moved|relocated|adopted|decided|chose|settled|agreed|are going with"
    r"|went with))"
)
_VERBS = one_of(
    """live like love enjoy adore prefer hate dislike detest loathe despise avoid work speak eat drink play use code
    take suffer follow keep own come run swim walk cycle wake train volunteer meditate smoke need want park"""
)

ENGLISH = Grammar(
    rewrites=(
        (r"\bi'?m\b", "I am"),
        (r"'ve\b|ve(?<=\bive)\b", " have"),
        (r"'re\b", " are"),
        (r"'d\b", " would"),
        (r"'ll\b", " will"),
        (r"\bcan'?t\b", "cannot"),
        (r"\bmy names (?!are)", "my name is "),
        (r"\b(do|does|did|is|are|was|have|has)n'?t\b", r"\1 not"),
        (r"\b(name|it|that|she|he|what|birthday)'s\b", r"\1 is"),
        (r"'s(?= (?:called|named|allergic|an?|done|ready|not)\b)", " is"),
        (r"\b(is|are|dr|mrs?|ms|st)(?::|(?<!is)(?<!are)\.) ", r"\1 "),
        (r"\b(I am an? (?:(?!who )[\w-]+ ){1,3})who (?=(?:love|like|live|enjoy|hate|prefer)s )", r"\1and "),
        (rf"\b((?:my|our) {RELATION}), ((?-i:[A-Z][a-z]+)), ", r"\1 \2 "),
        (rf"\b((?:have|got) \w+ {RELATION}s?)[,:] (?=(?-i:[A-Z][a-z]+(?: and [A-Z][a-z]+)?)(?:[.!]|$))", r"\1 named "),
        (r"\bI (?:have )?(?:left|quit) (?-i:[A-Z])\w+ and (?:joined|now work at|started at) ", "I work at "),
        (r"\bdo not (live t?here) any ?more", r"no longer \1"),
        (r"(?<=[.!?] )(?:but )?(?:remember|do not forget)(?:,| -) ", ""),  # In mid-talk it is a figure of speech.
        (r"^(\w+(?: \w+)?) (?:is|are) (?:something|what) (I am allergic to)(?=[.!]|$)", r"\2 \1"),
        (r"^((?:final )?decision): ", r"\1 is "),
        # An address ends with its city.
        (r"\b((?:flat|apt|apartment|unit) \w{1,4}),(?= \d)", r"\1"),
        (
            r"\b((?:(?:i|we) (?:now )?live at|my (?:home )?address is) (?:flat |apt |apartment |unit )?\d[\w ,-]{2,50}?"
            r" (?:st|street|r(?:oa)?d|ave|avenue|lane|drive|way|close|court|place|terrace|crescent|square|blvd"
            r"|boulevard)\b)"
            r"(?:,| in) (?-i:(?=[A-Z]))",
            r"\1, I live in ",
        ),
        (r"\b(\w+(?: \w+)?) makes? me (?:sick|ill|swell up), (?:I am allergic)(?! to)", r"I am allergic to \1"),
        # After talk of a former home, being somewhere now means living there.
        (
            r"((?:left|moved|live in)[\w ]{0,30}(?:,| and| but|, but) (?:now )?I am) in "
            r"(?=[\w ]{2,24} now|(?<=now I am in ))",
            r"\1 living in ",
        ),
        (r"\b(?:can|could|would) you (?:please )?((?:always|never) [^.?!]{1,120})\?", r"\1."),
        (r"(?<=now on),? (?:can|could|would) you ([^.?!]{1,120})\?", r", \1."),
        (rf"\b(?=\w{{3,15}}, )({_ADJECTIVE}), (?=(?!{FUNCTION_WORD} |{_ORDER} )[a-z-]+ [a-z])", r"\1 "),
        # The commas of a list end no clause.
        (
            rf"\b(?:like|love|enjoy|hate|allergic to|eat|drink|speak|are)s? {_ITEM}(?:, {_ITEM}){{1,8}},? (?:and|or) "
            rf"(?!{FUNCTION_WORD} )",
            lambda items: items[0].replace(", and ", " and ").replace(", or ", " or ").replace(", ", "、"),
        ),
    ),
    joke=r"\b(?:just (?:kidding|joking)|jk|only joking|i am (?:kidding|joking))",
    doubt=(
        r"\b(?:if|unless|wish|whether|assuming|dream(?:t|ed)|in (?:my|a|the) dreams?|^back then|^next \w+$|said|says"
        r"|told|tells|wrote|writes|asked|claims?|thinks"
        r"|thought|reads"
        r"|for example|e\.g|someday|one day|in another life|^say|^when i|^once i)\b"
    ),
    question=(
        r"^(?:what|where|who|why|how|which|(?:do|did|am|can|should|would|have|will|was) (?:i|you|we)"
        r"(?! \w+ (?:always|never))|(?:is|are|does) (?:my|it|there|you|the))\b"
    ),
    tag_question=r", (?:right|correct|do not i|am i not|is not it|no)\?$",
    joint=(
        r" (?:and|but|so|because|though|although)(?= (?:now |also |please )?(?:i|my|we|she|he|her|his|you|what|can"
        r"|could|call me|always|never)\b)"
        rf"| (?:and|but)(?= (?:(?:also|now|really|currently|still) )?(?:{_VERBS}s?|am|is|ha(?:ve|s)|do(?:es)? not"
        r"|cannot|allergic|based|living|moved|an? \w+ (?:fan|lover))\b ?\w)"
        r"(?! (?:drinks?|work|play|code|love)$)"
        r"| (?:so|but)(?= \w+ )(?! much| far)"
        r"|(?<!that)(?<!when)(?<!what)(?<!how)(?<!where)(?<!\bas)(?<!think)(?<!know)(?<!\bdo)(?<!which) "
        r"(?=i (?:am|live|work|like|love|have|hate) |my name is |(?:what|whats|can you|any) (?:is|are|the|should|help"
        r"|recommend|suggest|tips|good)\b|who (?:is|lives) )"
    ),
    filler=rf"(?:(?:{_FILLER}|{_SETTING}|{_SLIP}(?=$| i | my )|i meant?(?= i | my ))(?:[ !]+|$))+",
    tail=(
        r"(?: (?:now|too|as well|any ?more|any longer|these days|nowadays|at the moment"
        r"|currently|though|btw|by the way|lol|haha|please|thanks|instead"
        r"|a lot|so much|very much|at all|actually|again|from (?:now|here) on(?: out)?|going forward|for short)"
        r"|[^\w\"”')+#%\ufffc])+$"
        r"(?<!right now)"
    ),
    subject=(
        rf"(?:my |our |(?:the )?user's |(?={RELATION}(?:'s)? \w+s ))(?P<who>{RELATION})\b"
        r"(?P<called> (?-i:[A-Z][a-z]+)\b)?"
        r"|(?P<same>(?:she|he|who)\b|(?=his |her ))|(?:i|we|(?:the )?user)\b|(?=my )"
    ),
    adverbs=(
        r"(?:(?:really|also|actually|absolutely|just|still|now|currently|totally|genuinely|truly|definitely|generally"
        r"|usually|always|only"
        r"|strongly|much|quite|mostly|mainly|recently|finally|personally|kind of|kinda|both|all|do(?! not)) )+"
    ),
    aside=(
        r"i (?:used to|previously|once) (?:live|like|love|work|be|hate)d? .{1,40}|i (?:have )?changed my (?:name|mind)"
        r"|i (?:have )?moved|i (?:have )?left (?-i:[A-Z])\w+"
    ),
    someone=rf"\b(?:{RELATION}|he|she|him|her|guy|man|woman|someone)\b",
    now="now |currently ",
    rules=RULES,
    beside={"employer": "works at {v}", "hometown": "is from {v}", "city": "lives in {v}"},
    list_separator="、| and | or | & ",
    sequel=r"(?:because|since|waiting|pending|awaiting|next step|(?:it |just |still )*needs)\b",
    remember=(
        r"(?:(?:please|and|also|just|i (?:want|need) you to) )*(?:remember|keep in mind|bear in mind|make a note"
        r"|for (?:future reference|later)|take note|note(?= that| down| this)|(?<=please )note"
        r"|do not forget(?= that|$| i | my \w+ \w+))"
        r"(?! (?:to (?!.*(?:\b(?:my|me|always|never|use)\b|\d|day\b))|when|how|what|the time|me\b"
        r"|our(?!.* (?:is|are) )|those))"
        r"(?: down)?(?: that| (?:this|the following)(?: for me| for later)?$| to(?= ))?\b"
    ),
    remember_after=r"(?:,| -) (?:so )?(?:please )?(?:remember|keep in mind|note) (?:that|this|it)(?: please)?[.!]*$",
    empty_note=r"\S*|(?:my|the|this|that) \w+|what .*|this .*|.*\b(?:your?|yourself|have fun)\b.*",
    note_subject=r"(?:the )?user(?:'s)? ",
    note_slot=(
        r"(?P<slot>.{0,40}?\b(?:number|code|address|e-?mail|phone|id|plate|date|deadline|budget|size|anniversary|spot"
        r"|time ?zone)) is (?:now )?(?P<v>.+)"
    ),
    standing=(
        rf"{_POLITE}(?:from (?:now|here) on(?:wards?| out)?|going forward|moving forward|in (?:the )?future|henceforth"
        r"|(?:for|in) (?:all )?(?:your )?future (?!reference)\w+)\b"
    ),
    habit=(
        rf"{_POLITE}(?:(?:always|never|do not ever) {_ORDER}\b|{_ORDER}\b.{{1,80}} (?:from (?:now|here) on"
        r"|going forward|(?:in (?:the )?future|every time|at all times)$)"
        rf"|keep {_ANSWERS}|(?:(?:do not|never) )?{_ORDER}\b.{{0,60}} your {_ANSWERS}"
        r"|(?:whenever|every time|any time) (?:you (?:answer|reply|write|give|explain|show)|i ask)\b)"
        r"|(?:(?:i|the user|user) )?(?:(?:would )?prefers?|likes?|(?:would like|wants?)(?= you)) (?:it when you"
        rf"|you to always|(?:(?!th[eo]se |the |your )\w+ ){{1,3}}{_ANSWERS}|(?:my )?{_ANSWERS} (?:in|to|that|with)\b)"
    ),
    lasting=rf"\b(?:always|never|ever|whenever|every|all|future|forward|(?:now|here) on|remember|prefer|{_ANSWERS})\b",
    answering=(
        r"\b(?:answer|repl[yi]|respon[ds]|expla|speak|talk|cite|recommend|suggest|apologi|mention|code|you\b"
        r"|write|word|summar|example|jargon|(?:tell|give|show|ask|address) me\b)"
    ),
    directive=(
        rf"^{_POLITE}(?:(?:always|never|do not|do not ever) )?(?:{_ORDER}|no|whenever|every time|when|if)\b"
        rf"|\b{_ANSWERS}\b|\byou(?: to)? (?:should|must|always|{_ORDER})\b"
    ),
    forecast=r"^(?:i|we) (?:will|want to|am going|plan|hope|might|should)|^(?!you )\w+(?: \w+)? will ",
    topics={
        "comments": r".*\bcomments?\b.*",
        "translation": r".*\btranslate\b.*",
        "spelling": r"\b(?:british|american|uk|us) (?:english|spelling)",
        "language": rf"\b{LANGUAGE}\b(?<!plain english)(?= {FUNCTION_WORD}\b| only| unless|[^ ]|$)",
        "emoji": r"\bemoji",
        "length": r"\b(?:short|brief|concise|succinct|terse|detail|long|verbose|thorough|\w+ (?:words|sentences?)\b)",
        "format": r"\b(?:bullet|numbered|(?<=use )lists?\b|prose|paragraphs?|tables?\b|markdown|plain text|json)",
        "tone": r"\b(?:formal|informal|casual|friendly|professional|academic|playful|blunt|polite|\w+ tone)",
        "units": r"\b(?:metric|imperial|celsius|fahrenheit|miles|kilomet)",
        "code": r"\b(?:python|java(?:script)?|typescript|golang|rust|kotlin|swift)\b",
    },
    negation=r"\b(?:not|never|no|stop|avoid|less|without|skip)\b",
    moved=r"\b(?:moved|relocated|now|any ?more|no longer)\b",
    slip=r"\bmeant?\b|make that|should|\bit(?: i|.)?s\b|correction|typo|sorry|\*|changed my name",
    correction=(
        rf"(?:{_SLIP}\W+){{0,5}}(?:not (?P<old>[\w ]{{1,30}}), )?(?:i meant(?: to say)?|i mean(?= (?-i:[A-Z]))"
        r"|make that|(?:that|it) should "
        r"(?:be|say|have been)|(?<=\W)it is(?: actually)?(?: spel[lt]\w*|(?= (?-i:[A-Z\d])))"
        r"|(?<=correction\W)|(?<=typo\W)|(?<=sorry,)(?= [\w ]+, not )|(?<=no, sorry,)(?= (?-i:[A-Z]))|\*) ?"
        rf"(?P<v>(?!(?:{FUNCTION_WORD}|fine|ok|okay|well|nothing)\b)[\w'-]+(?: [\w'-]+){{0,2}}?)"
        r"(?:,? not (?P<old_after>[\w ]{1,30}))?(?:,? (?:sorry|actually))?"
    ),
    known_place=CITY,
    key_noise=r"^(?:(?:the|an?|my|our|any|only|also) )+| (?:entirely|altogether)$",
    plural=r"(?<=\w\w[^sui\W])s$",
    synonyms=SYNONYMS,
    several=SEVERAL,
    about_user=(
        ("、", ", "),
        (r"^(?:i|we) (?=\w)|^my |^'s ", ""),
        (r"^(?:am|is|are) (?:(?:also|actually|just|really|still) )*", ""),
        (r"^have\b", "has"),
        (r"^(do|go|teach)\b", r"\1es"),
        (r"^study\b", "studies"),
        (rf"^({_VERBS})(?= )(?! (?:is|are|address|number|phone|email)\b)", r"\1s"),
        (r" (?:'s|his|her|its) (?=name|birthday|fav)", "'s "),
        (rf"^({RELATION}) name is", r"\1's name is"),
        (r"\bmy\b", "their"),
        (r"\bmyself\b", "themselves"),
    ),
    about_other="{who} {text}",
    comma=", ",
)
