"""How people ask to be forgotten in English."""

from jiyi.language.forget_requests.likes import SORT
from jiyi.language.forget_requests.phrasing import Form, Phrasing, Slot
from jiyi.language.statements.english import ENGLISH as GRAMMAR
from jiyi.language.statements.english.words import CONDITION, DECISION_TOPIC, DIET, FUNCTION_WORD, PET, RELATION
from jiyi.language.statements.grammar import one_of

_YOU = "(?:you|u)"
_NOT = "(?:do not|don'?t|never|no longer|not|stop|no need to)"
_DELETE = one_of("delete remove clear drop purge scrub discard strike scratch expunge redact reset get_rid_of take")
_FORGET = "(?:forget|forgetting|unlearn|unremember|unsave)"
_KEEP = (
    r"(?:keep(?:ing)?(?: track of| tabs on)?|stor(?:e|ing)|sav(?:e|ing)|record(?:ing)?|retain(?:ing)?|log(?:ging)?"
    r"|hold(?:ing)? on ?to)"
)
_ANY_VERB = rf"(?:{_FORGET}|{_DELETE}|erase|wipe|{_NOT} (?:remember|{_KEEP}))"
_SAID = one_of("said told_you told_u mentioned shared gave_you given_you wrote typed sent sent_you discussed talked")
_I_SAID = (
    rf"(?:that )?(?:i|we)(?:'ve| have| had)? (?:(?:just|ever|already|previously|last|accidentally) )?{_SAID}"
    r"(?: (?:to|with) you)?"
)
_UNSAID = (
    "(?:that )?i (?:never|did not|didn'?t|had not|hadn'?t) (?:said|say|(?:told|tell|gave|give) you|mention(?:ed)?)"
)
_YOU_KNOW = (
    rf"(?:that )?{_YOU}(?:'ve| have| may| might)? (?:(?:currently|still|ever) )?"
    r"(?:know|knew|remember(?:ed)?|have|got|hold|stored|saved|learn(?:ed|t)|recorded|kept|collected|noted)"
)
_DATA = one_of("data info information details? memor(?:y|ies) facts? records? notes? knowledge stuff things? profile")
_ALL = (
    r"(?:(?:absolutely )?everything|anything|all|what(?:ever)?"
    rf"|(?:(?:all|any)(?: of)? )?(?:the |your )?(?:(?:stored|saved|personal) )?{_DATA})"
)
_CHAT = one_of("conversation chat session convo discussion thread exchange")
_EARLIER = "(?: (?:earlier|before|yesterday|previously|just now|so far|last \\w+|the other day|a \\w+ ago|ever))?"
_MEMORY = (
    r"(?:(?:your|ur|the|my) )?(?:long[- ]term )?memor(?:y|ies)(?: banks?)?"
    r"|your (?:records?|mind|database|notes|storage|logs?|system"
    rf"|history|files|brain|head)|(?:the|our|my) (?:{_CHAT} history|record)"
    r"|my (?:profile|preferences|likes|allergies)(?= *$)"
    r"|what you (?:know|remember)"
)
_I = "(?:i|we|he|she|they)"
_AM = "(?:'m| am|'s| is|'re| are)"

_PARTICULAR = (
    r"my (?:(?:home|saved|stored|personal) )?(?:name|address|city|location|(?:phone|mobile) number|e-?mail address"
    r"|birthday|date of birth|age|employer|(?:\w+ )?allerg(?:y|ies)|(?<=personal )(?:data|details|info|information))"
)

_SLOTS = (
    Slot(
        "(?:(?:first|full|real) )?names?",
        f"what{_AM}? ?{_I}{_AM} called|who i am|what to call me",
        "name,surname,nickname",
    ),
    Slot("surname|(?:last|family) name", keys="surname"),
    Slot("nickname", keys="nickname"),
    Slot(
        "(?:home )?city|town|home|(?:current )?location|whereabouts|(?:place|city) of residence|residence",
        rf"(?:where|(?:wh(?:at|ich)|the) (?:city|town|place|country|state|area|street|neighbou?rhood)"
        rf"(?: where| that)?) {_I}"
        r"(?: (?:currently )?(?:lives?|resides?|stays?|moved)"
        rf"|{_AM} (?:living|based|located|staying)|{_AM}(?= in))(?: in| on| to| now)?|where i(?: am|'m)",
        "city,address,note:address,note:home address",
    ),
    Slot(
        "(?:(?:home|street|postal|mailing|current) )?address",
        "",
        "city,address,note:address,note:home address",
        "address",
    ),
    Slot("home ?town", keys="hometown", otherwise="city"),
    Slot("birthplace|place of birth", f"where {_I}(?:{_AM} from| comes? from| grew up| was born)", "hometown"),
    Slot(
        "job(?: title)?|occupation|profession|career|role",
        f"what {_I} do(?:es)?(?: for (?:a living|work))?",
        "job",
        otherwise="employer,workplace",
    ),
    Slot(
        "employer|company|workplace|place of work",
        f"where {_I} works?|(?:who|(?:wh(?:at|ich)|the) company) {_I} works? (?:for|at)",
        "employer,workplace",
    ),
    Slot("work", keys="job,employer,workplace"),
    Slot("age", f"how old {_I}{_AM}", "age,born"),
    Slot("birthday|birth ?date|date of birth|dob|birth year", f"when {_I} was born", "birthday,born"),
    Slot("school|university|college", f"where {_I} (?:stud(?:y|ies|ied)|(?:go|goes|went) to school)", "school,grade"),
    Slot("education(?:al background)?", keys="school,grade,studies"),
    Slot("major|studies|degree", f"what {_I} stud(?:y|ies|ied)", "studies"),
    Slot("languages?", f"(?:what|which|the) languages? {_I} speaks?", "speaks"),
    Slot("(?:licen[sc]e|number|car) plate(?: number)?", words="plate,车牌"),
    Slot("blood (?:type|group)", keys="blood type"),
    Slot(
        "(?:food )?allerg(?:y|ies)",
        f"what {_I}{_AM} allergic to|{_I}(?: have| has) (?:any? )?allerg(?:y|ies)",
        "allergy",
    ),
    Slot(
        "health|medical|(?:health|medical) (?:history|conditions?|issues?|problems?)", keys="condition,medicine,allergy"
    ),
    Slot("conditions?|illness(?:es)?|diagnosis", keys="condition"),
    Slot(
        "medications?|medicines?|meds|prescriptions?",
        f"wh(?:at|ich) (?:medications?|medicines?|meds) {_I} takes?",
        "medicine",
    ),
    Slot(
        "diet|dietary(?: (?:restrictions?|preferences?|requirements?|needs))?",
        f"what {_I} (?:(?:don'?t|do not|can'?t|cannot) )?eats?",
        "diet",
    ),
    Slot(
        "preferences|likes|dislikes|tastes|interests|hobb(?:y|ies)|favou?rites",
        f"(?:what|everything|(?:all )?the things)(?: that)? {_I} "
        "(?:do(?:es)?(?:n'?t| not) )?(?:likes?|loves?|dislikes?|hates?|enjoys?|prefers?)",
        "preference,favourite,taken",
    ),
    Slot("habits|routines?", keys="habit"),
    Slot(
        "(?:standing |custom |style )?(?:instructions|rules)",
        "how i (?:asked|told|want) you to (?:answer|reply|respond|write)",
        "instruction",
    ),
    Slot("projects?", "what (?:i|we)(?:'m| am|'re| are) working on", "project"),
    Slot("decisions?", r"what (?:i|we)(?:'ve| have)? (?:decided|chose|agreed|settled)(?: on)?", "decision"),
    Slot("family|relatives", keys="person:family"),
    Slot("pets", keys="person:pet"),
    Slot("kids|children", keys="person:child"),
    Slot(
        "(?:(?:tele|cell ?|mobile )?phone|mobile|cell|contact|whatsapp) (?:number|no|#)|(?:tele|cell ?)?phone|mobile"
        "|number",
        keys="phone",
        words="phone number,phone,mobile,cell number,my number,手机号,电话",
    ),
    Slot("e-?mail(?: address(?:es)?)?", "", "email", "email,e-mail,邮箱"),
    Slot("contact", "", "phone,email", "phone number,phone,mobile,my number,email,e-mail,手机号,电话,邮箱"),
    Slot("salary|income|pay|wages?", "(?:how much|what) i (?:earn|make|get paid)", words="salary,income,I earn,工资"),
    Slot(
        "(?:passport|order|account|card|id|member(?:ship)?|employee|student|room|flight|licen[sc]e|social security"
        "|insurance"
        "|tracking|locker|policy) (?:number|id|code)|(?:wi-?fi )?password|pin|api key|ssn"
        "|(?:credit|debit|bank) card(?: number)?|post ?code|zip code|religion|gender|pronouns|weight|height|nationality"
        "|(?:door|gate|locker|alarm) code"
    ),
)

ENGLISH = Phrasing(
    grammar=GRAMMAR,
    trigger=(
        rf"\b(?=[cdefghnprstuw])(?:forg[eo]t|un(?:learn|remember|save)|gone from|withdraw what|retract what"
        r"|take back what|(?:never|(?:did|had)(?: not|n.?t)) (?:said|say|told|tell|g[ai]ve you|mention)"
        rf"|eras|wip[ei]|delet|remov|clearing|(?!take){_DELETE}\b"
        r"|take .{1,80} (?:out of|off) |(?:no|not|never|stop|d(?:o|id)n.?t|shouldn.?t)\b.{0,80}?"
        r"\b(?:remember|memori[sz]|keep|kept|stor[ei]|sav[ei]|record|retain|log|hold|you (?:to )?(?:know|hav)))"
    ),
    frame=(
        rf"\b(?:translat\w+|proofread|rephrase|paraphrase|(?:pretend|act as)(?!(?: if)? {_UNSAID})|role-?play"
        "|imagine|lyrics"
        r"|how (?:do|would) (?:you|i) say)\b"
        r"|\b(?:write|compose|draft) (?:me )?an? "
        r"|\b(?:rewrite|correct|edit|fix|summari[sz]e|check|classify|says?|said|wrote|reads"
        r"|examples?|sentences?|following|text|message|email|commands?|phrases?|options|steps|list"
        r"|prompt)\b[^:\n]{0,40}:"
    ),
    disowned=(
        r"\b(?:just kidding|only joking|jk|(?:translate|proofread) (?:this|that|it|the above)"
        r"|(?:no|wait|actually),? (?:don'?t|keep it)[.!]*$)"
    ),
    supposing=(
        r"^(?:(?:and|but|so|what) )?(?:if(?! (?:you (?:can|could|would|don't mind|still|have|know|remember|stored"
        r"|saved)|possible|it's (?:ok|not too))\b)"
        r"|when(?:ever)?|unless|suppose|supposing|say|in case|once|after"
        r"|before(?! (?:i|we) (?:go|leave|continue|forget)))\b"
        r"|\b(?<!\bi )(?<!just )(?:said|says|told me|tells me|asked me|asks)\b(?! you\b| that$)"
        r"|^(?:how|why|should|did|do you|does|(?:can|could) i)\b"
        r"|\b(?:i|we|they|people|he|she) (?:\w+ ){0,2}(?:try|tend|need|want|going|trying|wants|tends|have) to\b"
        r"(?! ask| be forgotten)"
    ),
    joint=(
        rf" (?:and|but|so|then)(?: (?:then|also))? (?=(?:please|kindly|just|now|can you|could you|{_ANY_VERB}|tell|let"
        r"|start|give|show"
        r"|call|remember|keep|write|help|use|focus|answer|what's|move on|i(?:'ll| will| don't| do not))\b)"
        r"| (?=(?:because|since|as it|as i|as that|so that|but|except|apart from|other than)\b)"
        rf"|(?<=reasons|privacy) (?=(?:i|could|can|would) )"
        rf"|(?<!you)(?<!\bu) (?=(?:please|pls) {_ANY_VERB})"
    ),
    narrating=(
        rf"(?!.*\b(?:you|please|{_ANY_VERB} .* and)\b)[^.,;!?]*\b"
        rf"(?:i|we|they|he|she|people|it'?s|it is)\b[^.,;!?]* and (?:then )?(?:just )?{_ANY_VERB}"
    ),
    opening=(
        r"(?:(?:ok(?:ay)?|oh|oops|hey|hi|so|and|but|also|then|now|just|actually|well|wait|sorry|yes|yeah"
        r"|no(?! need| longer)|btw|jiyi"
        r"|completely|permanently|totally|simply|maybe|possibly|go ahead and|from now on|let'?s|because"
        r"|(?:it'?s )?time to(?= forget (?:where|my (?:old )?(?:name|address)))|remember to"
        rf"|(?P<question>(?:can|could|would|will) {_YOU}(?: be able to| mind)?|is it possible (?:for you )?to"
        r"|(?:can|could|may) i(?= (?:have|get) my )|any chance you (?:can|could)"
        r"|do you think you could|would it be possible (?:for you )?to)"
        r"|(?P<asks>please|pls|plz|kindly|i(?: really)?(?: want| need|'d like| would like|'m asking| am asking| ask) "
        r"(?:for )?you to"
        r"|i(?:'d| would) (?:rather|prefer|appreciate it|like it|be grateful)(?: it)?(?: if| that)? you"
        r"(?:'d| would| could)?"
        r"|you (?:can|may|should|must|need to|have to)|feel free to|make sure (?:you|to)|be sure to"
        r"|do me a favou?r and))\b ?)*"
    ),
    urging=r"\b(?:please|pls)$",
    ordering="(?!)",
    tag=r"\b(?:please|pls|ok|okay)$",
    closing=(
        r"(?: (?:please|pls|plz|thanks|thank you|now|right now|right away|immediately|completely|entirely|permanently"
        r"|for good|forever"
        r"|too|as well|also|for me|any ?more|any longer|ok|okay|altogether|asap|again|either|if you can|if possible"
        r"|then|will you|would you))+$"
    ),
    forms=(
        Form("(?:forget|unlearn|unremember|unsave) (?P<o>.+)", "forget"),
        Form(f"(?:pretend|act (?:like|as if|as though)) {_UNSAID} (?P<o>.+)", "forget"),
        Form("(?:i )?(?:withdraw|retract|take back) (?P<o>what i (?:said|told you) about my .+)", "forget"),
        Form("(?:forgetting|forgot) (?P<o>.+)", "forget", needs_asking=True),
        Form("(?:erase|wipe)(?: out)? (?P<o>that|this)", "forget"),
        Form(
            rf"(?:{_NOT}|didn'?t|(?:you )?(?:don'?t|do not) (?:need|have) to|you should(?:n'?t| not)) (?:ever )?"
            r"(?:remember(?:ing)?|memori[sz]e) (?!(?:how|why|if|whether|the|much|any of|\w+ing)\b"
            r"|(?:wh\w+ i|that i) (?:put|left|did|had|was|\w+ed)\b)(?P<o>.+)",
            "forget",
        ),
        Form(f"{_NOT} remember(?:ing)? (?P<o>.+)", "forget", needs_asking=True),
        Form("stop remembering (?P<o>.+)", "forget"),
        Form("i (?:do not|don'?t|no longer) want you (?:to remember|remembering) (?P<o>.+)", "forget"),
        Form(
            rf"i (?:do not|don'?t|no longer) want you (?:to )?(?:{_KEEP}|know(?:ing)?|hav(?:e|ing)) (?P<o>.+)", "keep"
        ),
        Form(rf"(?:{_NOT}|didn'?t|(?:you )?(?:don'?t|do not) need to) {_KEEP} (?P<o>.+)", "keep"),
        Form(
            "i (?:do not|don'?t|no longer) want (?P<o>.+?) (?:to be )?(?:remembered|stored|saved|kept|recorded)", "keep"
        ),
        Form(
            "i(?: want| need|'d like| would like)(?: to have)? (?P<o>.+?) (?:to be )?"
            f"(?:forgotten|erased|deleted|removed|wiped|gone(?= from))(?P<place> from (?:{_MEMORY}))?",
            "delete",
        ),
        Form(f"i(?: want| need|'d like| would like) to (?:{_DELETE}|erase|wipe) (?P<o>.+ from your \\w+)", "delete"),
        Form(
            f"(?:i(?: want| need|'d like| would like) to|(?:can|could|may) i) (?:{_DELETE}|erase) (?P<o>{_PARTICULAR})",
            "delete",
            needs_silence=True,
        ),
        Form(f"(?:{_DELETE}|erase) (?:the )?(?P<o>allergy) (?:records?|entry)", "forget", needs_silence=True),
        Form(f"(?:have|get) (?P<o>{_PARTICULAR}) (?:forgotten|erased|deleted|removed)", "delete", needs_asking=True),
        Form("(?P<o>my .+?) should(?: not|n'?t) be (?:remembered|stored|saved)", "delete"),
        Form("(?P<o>.+?) (?:should|must|needs to) be (?:forgotten|erased|deleted)", "delete"),
        Form(rf"(?:{_DELETE}|erase|wipe)(?<!take)(?: out| away)? (?P<o>.+?)(?: clean)?", "delete"),
        Form("(?:deleting|erasing|removing|wiping|clearing) (?P<o>.+)", "delete", needs_asking=True),
        Form(rf"take (?P<o>.+ (?:out of|off) (?:{_MEMORY}))", "delete"),
    ),
    memory=rf" (?:from|out of|off|in) (?:{_MEMORY})$",
    regret=(
        r"should(?:n'?t| not) have (?:said|told|shared|mentioned|sent)"
        r"|(?:did not|didn'?t) mean to (?:say|tell|share|send)"
        r"|\b(?:is|was|'s) (?:too )?(?:private|personal|confidential|sensitive)|'s (?:too )?(?:private|personal)"
        r"|\bprivacy\b|off the record|\btake (?:that|it) back\b"
        r"|want (?:you to (?:remember|keep|know|store)|(?:it|that) (?:stored|saved|remembered))"
    ),
    pivot=(
        r"\b(?:let'?s|let us|instead|what about|how about|never ?mind|rather|i(?:'ll| will)|doesn'?t matter"
        r"|start (?:over|again)|you are now)\b"
        r"|^\W*(?:(?:and|just|now|please|can you|could you) )*"
        r"(?:use|write|give|show|tell|make|try|focus|go|do|help|answer|explain|what|how|which|we)\b"
    ),
    passing=(
        r"^forget (?!.*\b(?:that|about)\b).+ (?:tomorrow|next time|eventually|some ?day)$"
        r"|\bfor (?:now|today|tonight|once|(?:a|the|one) (?:moment|second|sec|minute|while|bit|day|time being))\b"
        r"|^, (?:let'?s (?!talk|move|change|start)|i(?:'m| am) (?:having|getting|ordering))"
    ),
    excepting=r"\b(?:except|apart from|other than|but (?:not|keep|my|remember)|besides)\b",
    elsewhere=(
        r"\b(?:from|out of|off|on|in|at|inside|to|into|as|when|using|with)\b(?<!live in)(?<!work at)(?<!allergic to)"
        r"(?<!'m from)(?<!am from)"
        r"|^(?:my|our) (?:phone|mobile|work|projects?|company|role|number|languages?|favou?rites)$"
    ),
    denial=(
        r"(?:that|it|this)(?:'s| is| was)(?: wrong| not true| a mistake| outdated|n'?t true)|i (?:lied|was wrong)"
        r"|i(?:'m| am) (?:actually |really )?not(?: actually| really)?(?: allergic| vegan| vegetarian)?"
    ),
    pronoun=rf"(?:about |all (?:of |about )?|any of )?(?:it|that|this|them|those)(?: (?:one|{_DATA}|part|bit))?",
    idiom="forget (?:all )?(?:about )?it(?: all)?|forget about (?:that|this)(?= then)",
    of_record=r" (?:info|information|facts?|memor(?:y|ies)|details?)$",
    last=(
        r"(?:about )?(?:(?:what(?:ever)?|everything|the (?:last )?(?:thing|part|bit)|that) "
        rf"(?:i(?:'ve| have)? (?:just|last) {_SAID}|(?<=what )i {_SAID}"
        rf"|(?<= thing )i {_SAID}|i {_SAID}(?= just now| a \w+ ago| last))(?: (?:to|with) you)?"
        r"(?: just now| a \w+ ago| last| earlier| before| there)?"
        rf"|(?:that )?i (?:ever |just )?{_SAID} (?:that|this|it|anything)"
        r"|(?:my|the|that) (?:very )?(?:last|previous|latest) (?:message|thing|statement|remark|msg)"
        rf"(?: {_I_SAID})?|that last (?:part|bit|one)|the message {_I_SAID})"
    ),
    session=(
        rf"(?:about )?(?:(?:{_ALL} )?(?:(?:{_I_SAID}(?: about)?|{_YOU_KNOW}) )?(?:(?:in|from|of|during|about) )?"
        r"(?:this|our|today's|the current|the(?= whole| entire| chat history| conversation)"
        rf"|my(?= chat| conversation)) (?:whole |entire |current )?{_CHAT}(?: history| log)?"
        r"(?: so far| today| ever happened| we(?: just|'ve)? had)?"
        rf"|{_ALL} (?:{_I_SAID}(?: about)? (?:today|here)|we(?:'ve| have)? (?:just )?(?:discussed|talked about)"
        r"(?: so far)?)"
        rf"|(?:the )?chat(?: history)?|(?:that )?we (?:ever )?had this {_CHAT})"
    ),
    everything=(
        rf"(?:all )?(?:about )?me|{_ALL}(?: {_YOU_KNOW}| {_I_SAID})?(?: (?:stored|saved))? "
        r"(?:about|on|of|regarding|related to) (?:me|myself)"
        rf"|(?:everything|all|anything)(?: the things)? (?:{_YOU_KNOW}|{_I_SAID}){_EARLIER}"
        r"|(?:all (?:of )?)?my (?:(?:personal|stored|saved|entire|whole|user) )?"
        r"(?:data|info|information|details|memor(?:y|ies)|profile|records|facts)"
        r"|(?:all (?:of )?)?(?:your (?:entire |whole |long-term )?)memor(?:y|ies)"
        r"|all (?:(?:the|stored|saved) )?memories"
        rf"|all (?:of )?(?:our|my) (?:past |previous )?(?:{_CHAT}s|(?:chat )?history)"
        rf"|every {_CHAT} we(?:'ve| have)? (?:ever )?had"
        r"|(?:that )?(?:you ever (?:met|knew) me|we ever (?:met|spoke|talked)|i (?:ever )?exist(?:ed)?)"
    ),
    all_of_it="(?:about )?(?:absolutely )?everything|it all",
    told=(
        rf"(?:(?:{_ALL}|the (?:part|bit)|that (?:thing|part|bit)) (?:{_I_SAID}|{_YOU_KNOW}){_EARLIER} "
        r"(?:about|on|regarding|of)"
        rf"|(?:everything|anything|(?:all |any )?(?:the |your )?{_DATA}) "
        r"(?:about|regarding|concerning|related to|to do with|on(?= my ))"
        r"|(?:(?:all|any|a|every|the|your) )*(?:memor(?:y|ies)|mentions?|records?|references?|traces?|knowledge) "
        r"(?:of|to|that)"
        rf"|the (?:fact|note)(?: that|(?= i | my ))|{_I_SAID}(?: that| about)?) (?P<o>.+)"
        rf"|(?:all|any|the) (?:the )?(?P<sort>\w+) {_DATA}(?: {_YOU_KNOW})?(?: stored| saved)? (?:about|on|for) me"
        rf"|(?P<before>.+?) (?:{_I_SAID}|{_YOU_KNOW})(?: about| stored| saved| on file| for me)?{_EARLIER}"
    ),
    about=(
        r"^(?:(?:all about|about|abt|both|also|all (?:of )?(?=my)|the (?:part|bit|thing) (?:about|where)"
        r"|that(?= (?:i|my|we|our|the|he|she)\b)) ?)+"
        rf"|(?<=^where) {_I_SAID}(?= i )|(?<=^what) {_I_SAID}(?= (?:i|my) )"
        r"|(?:(?<=^where)|(?<=^what)) (?:exactly|it is(?: that)?)(?= i )"
        rf"|(?<!'s) (?:{_DATA}(?<!profile)(?<!notes)|earlier|on file)$|(?<='s) {_DATA}$"
    ),
    mention=(
        r"\b(?P<o>my (?:[\w'-]+ ){0,2}?[\w'-]+?|where i \w+)(?= (?:is|was|earlier|before|yesterday|by|last|just)\b|$)"
    ),
    present=(
        (r"^i was\b", "I am"),
        (r"^i had\b", "I have"),
        (r"^i (liv|lik|lov|hat)ed\b", r"I \1e"),
        (r"^i worked\b", "I work"),
    ),
    separator=r", (?:and |or )?| (?:and|or|as well as|plus|&) ",
    mine=r"(?:my|our|the) (?:(?:old|current|new|saved|stored|own|exact|previous|personal) )?",
    personal=r"\b(?:i|my|me|we|our)\b",
    owner=(
        rf"(?:i have an? |my |our |the (?={PET}'s ))(?P<who>{RELATION})s?"
        r"(?: (?P<called>(?-i:[A-Z])[a-z]+))?(?:'s? |'s$|$)"
    ),
    embedded=(
        rf"(?:what|when|where|who) (?!my {RELATION} is [cn])(?P<thing>my .+) (?:is|are)(?: called| named)?"
        rf"|(?P<wh>where|what|how old) (?P<whose>my {RELATION}) (?P<verb>.+)"
        rf"|the (?P<part>\w+(?: \w+)?) of (?P<of>my {RELATION})"
    ),
    slots=_SLOTS,
    pointer=(
        r"(?:about )?(?:(?:that|this)(?: last)?|(?:my|our|the) (?:last|latest|most recent)|the(?= note| preference))"
        rf" (?P<kind>\w+)(?: {_I_SAID}| (?:i|we) (?:just )?(?:made|gave(?: you)?|set))?"
    ),
    kinds=(
        Slot("decision|choice", "(?:wh(?:at|ich)|the) \\w+ we (?:chose|picked|(?:decided|settled) on)", "decision"),
        Slot("instruction|rule", keys="instruction"),
        Slot("project", keys="project"),
        Slot("note|reminder", "(?:what|the thing) i (?:just )?(?:asked|told) you to (?:remember|note)", "note"),
        Slot("preference", keys="preference,favourite,taken,diet,habit,instruction"),
        Slot("name|nickname", keys="name,nickname"),
        Slot("number", keys="phone,note"),
        Slot("e-?mail", keys="email"),
        Slot("allergy", keys="allergy"),
        Slot("address|city|location", keys="city,address"),
    ),
    likes=(
        rf"(?P<before>{SORT}) (?:preferences?|tastes?|likes)|(?:tastes?|preferences?) (?:in|for) (?P<after>{SORT})"
        rf"|(?:wh(?:at|ich) )?(?:(?:kinds?|sorts?|types?) of )?(?P<asked>{SORT}) i (?:like|love|enjoy|prefer|hate)"
        r"|what i (?:like|love) to (?P<verb>eat|drink|read)"
    ),
    someone="(?:(?:all |everything )?about )?(?:him|her)",
    entry=r" (?:entry|fact|memory|record)$",
    keyed=(
        (r"(?:allerg(?:y|ies)|intolerance) to (?P<v>.+)", "allergy:{one}"),
        (r"(?P<v>.+) (?:allerg(?:y|ies)|intolerance)", "allergy:{one}"),
        (r"favou?rite (?P<topic>.+)", "favourite:{topic}"),
        (r"(?:love|liking|preference|dislike|hatred|taste|interest|passion) (?:of|for|in) (?P<v>.+)", "preference:{v}"),
        (r"(?P<v>.+) preferences?", "preference:{v}"),
        (rf"(?P<v>{CONDITION})(?: diagnosis)?", "condition:{v}"),
        (rf"(?:being )?(?P<v>{DIET})(?:ism| diet)?", "diet"),
        (rf"(?:decision|choice) (?:about|on|of) (?:the )?(?P<topic>{DECISION_TOPIC})", "decision:{topic}"),
        (rf"(?P<topic>{DECISION_TOPIC}) (?:decision|choice)", "decision:{topic}"),
    ),
    rule=r"\b(?:rule|instruction|(?:asked|told) you to)\b",
    not_subject=(
        r"^(?:to|it|me|us|how to|not|you|your|yourself|him|her|them|and|or|if|whether|an?|some\w*|nothing|everything"
        r"|anything|all|any)\b|\bme[- ]nots?\b"
        r"|\b(?:previous|prior|above|earlier|system) (?:instructions?|prompts?|rules)|\bi asked$"
        r"|\b(?:worries|troubles|manners|the past|the haters|the rest)\b"
        r"|^(?!(?:wh|how|i\b|my |we |our |the |he |she ))(?:\w+ ){1,3}"
        r"(?:is|are|was|means|doesn'?t|does|isn'?t|won'?t|can)\b|^(?-i:[a-z]+ing)\b"
    ),
    task=r"\b"
    + one_of(
        """file folder code function line paragraph sentence section table column row chart draft intro introduction
        conclusion title heading summary example answer question request idea suggestion plan option step part point
        format formatting test error bug details? word limit rule budget price cost comment list one thing whole first
        second third last previous other typo slide image rest style theory math maths grammar"""
    )
    + r"s?\b",
    filler=(
        rf"\b(?:{FUNCTION_WORD}|'s|'m|'ve|'d|'re|project|keep|kept|put|hid|hide|hidden|left|got|get|went|go|going|like"
        r"|love|hate|live"
        r"|lived|used|use|take|took|own|ever|old|new|called|named|location|thing|stuff|whole|upcoming|recent|said|told"
        r"|plans?|decision|choice)\b|[,\"“”]|(?<!\w)'|'(?!\w)"
    ),
)
