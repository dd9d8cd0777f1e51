"""How work in stages is asked for in English, and asked after."""

from typing import Literal

from jiyi.text.grammar import one_of

TRIGGER = (
    r"\b(?:continu|resum|carry|go on|going|keep|proceed|pick|finish|far|where|progress|status|left|cancel|stop|abort"
    r"|drop|mind|forget|plan|task|job|retry|again|update|along|done)"
)
LEAD = (
    one_of(
        """ok okay so now hi hello hey well right alright please and then just let'?s can_you could_you would_you can_we
        shall_we go_ahead_and i'?m_back remind_me tell_me show_me sorry great good thanks yes i_want_to i'd_like_to"""
    )
    + r"\b[ ,.!]*"
)
TAIL = "[ ,]+" + one_of(
    "please now then again so_far yet today last_time yesterday earlier before for_me thanks anyway from_there"
)

_THE = r"(?:(?:the|that|this|my|our|your) )"
_OLD = r"(?:(?:last|previous|earlier|unfinished|open|old|current|remaining|yesterday's|rest of the) )*"
_WHEN = r"(?: (?:from (?:before|earlier|yesterday|last time)|(?:we|you|i) (?:started|were (?:doing|working on))))?"
_IT = (
    rf"(?:it|that|{_THE}?{_OLD}(?:(?P<topic>[a-z' -]{{1,40}}?) ?)??(?P<job>\b(?:plan|task|(?<!my )job|steps))?"
    rf"(?: ?\b(?P<id>p\d+))?{_WHEN})"
)
_LEFT_OFF = r"(?: from)? where (?:we|you|i|it) (?:left off|stopped|were)"

CUES: tuple[tuple[Literal["progress", "resume", "cancel"], str], ...] = (
    (
        "progress",
        r"how far (?:along )?(?:did|have|are|had) (?:we|you|i)(?: get| got| gotten| come| along)?"
        rf"(?: (?:with|on|in) {_IT})?",
    ),
    (
        "progress",
        r"where (?:were we|are we(?: at)?|did (?:we|you) (?:leave off|stop|get to)|do we stand)"
        rf"(?: (?:with|on|in) {_IT})?",
    ),
    (
        "progress",
        r"(?:what(?:'s| is) (?:the|our|your) |any |an? )?(?:progress|status|updates?)(?: update)?"
        rf"(?: (?:of|on|with) {_IT})?",
    ),
    ("progress", rf"what(?:'s| is) (?:still )?left(?: to do)?(?: (?:of|on|in) {_IT})?"),
    ("progress", rf"(?:what (?:happened|became) (?:to|of|with)|how far along is) {_IT}"),
    (
        "progress",
        rf"how(?:'s| is| did| was)(?! it\b| that go) {_IT} (?:going|go|coming along|progressing|end|turn out)",
    ),
    ("progress", rf"(?:is|was|did|has) {_IT} (?:done|finished|finish|completed?)"),
    ("progress", rf"(?:did|have) (?:we|you) (?:finish|complete|finished|completed) {_IT}"),
    ("progress", r"(?P<job>plan|task|job)(?: (?P<id>p\d+))? (?:status|progress)"),
    (
        "resume",
        rf"(?:continue|resume|carry on|go on|keep going|proceed|pick (?:it |things )?(?:back )?up)(?:{_LEFT_OFF})?",
    ),
    (
        "resume",
        r"(?:(?:continue|resume|carry on|go on|keep going|proceed)(?: with| working on| on)?|pick up|finish"
        rf"(?: off| up)?|retry) {_IT}(?:{_LEFT_OFF})?",
    ),
    ("resume", r"retry|try (?:it )?again"),
    ("cancel", rf"(?:cancel|stop|abort|drop|abandon|never ?mind)(?: {_IT})?|forget it"),
)

ASIDE = r"^(?i:hi|hey|hello) \w+[,!]"
SMALL_TALK = one_of(
    """hi hello hey there good_(?:morning|afternoon|evening) morning i'?m_back again thanks thank_you ok okay great good
    cool nice i_see got_it sorry"""
)
UNSURE = (
    r"^\W*(?:h+m+|u+[hm]+|e+r+m*|huh|what|eh|well|lol|maybe|wait)\W*$|\b"
    r"(?:not sure|no idea|(?:don't|do not) know|dunno|idk|let me think|hang on|can't say|haven't decided)\b"
)
ANY_WILL_DO = (
    r"\b(?:you (?:choose|decide|pick)|up to you|your (?:call|choice)|whatever|whichever|any(?:thing| \w+)? "
    r"(?:is fine|will do)"
    r"|(?:doesn't|does not) matter|(?:don't|do not) (?:care|mind)|defaults?|surprise me)\b"
)

_THEN = one_of(
    "then(?!_again) after_that afterwards? next(?=,) finally lastly based_on_(?:that|the_results?) with_the_results?"
)
FIRST = r"after \w+ing\b"
"""Opens an action that others are to follow."""
SEQUEL = (
    rf"(?:and |but )?(?:{_THEN}|next$|step \d|second(?:ly)?|if|once|when|whichever"
    r"|depending|using (?:that|the result))\b"
)
_VERBS = one_of(
    """check look_up look_for find search fetch get retrieve query convert calculate compute work_out add add_up
    total sum multiply divide subtract compare book reserve order buy pay send email e-mail mail text message
    notify post publish schedule cancel create delete remove update save store download upload read open run deploy
    export import copy move rename archive pull gather collect look_at see_(?:if|whether|what) figure_out set_up
    set_(?:an?|the|my)_(?:alarm|reminder|timer) remind_me_to back_up restore restart install analy[sz]e research
    filter count extract merge transfer"""
)
_WORDS = one_of(
    """tell give show list write draft summari[sz]e translate explain recommend suggest pick choose decide rank
    sort make put report let_me_know say use plan prepare advise"""
)
ACTION = rf"(?:{_VERBS}|know|checking|finding|looking up|getting|converting)\b"
WRITING = rf"{_WORDS}\b"
ASKING = r"^(?:what|which|when|where|who|how)\b|^(?:is|are|will|does|do|should) (?:it|there|i|the|they)\b"
JOINT = rf"\s(?=(?:and )?{_THEN}\b)(?<!\band\s)|\s(?=and (?:if |also )?(?:{_VERBS}|{_WORDS}|if)\b)"
OPENING = (
    rf"(?:{_THEN}|and|also|first(?:ly)?|second(?:ly)?|third(?:ly)?|next|now|so|please|just|go|"
    r"(?:can|could|would|will) you"
    r"|step \d|i(?: need| want| would like|'d like) to(?= know| check| find out)|after(?= \w+ing\b)"
    r"|help me(?: to)?|i(?: need| want| would like|'d like) you to)\b\s*"
)
TOLD = r"^(?:i|we|he|she|they)\b|^\w+ (?:is|was|are|were|has|had)\b(?<!what is)(?<!which is)(?<!much is)(?<!what are)"
GOAL = (
    r"(?:^|[.!?,] )(?:please |(?:can|could) you |help me )*"
    r"(?:(?:plan|organi[sz]e|arrange) (?:me |us )?(?:an?|my|our|the)"
    r" [\w' -]{0,30}?\b(?:trip|holiday|vacation|weekend|visit|itinerary|journey|getaway)\b"
    r"|make a plan and (?:carry|run|execute|do|follow))"
)
NO_JOB = (
    r"\bhow (?:do|does|can|could|should|would) (?:i|we|you|one)\b|\bhow to\b|\bshould (?:i|we)\b[^.?!]*\bthen\b"
    r"|^\W*(?:please |(?:can|could) you )*(?:translate|proofread|rewrite|rephrase|correct|edit|summari[sz]e|explain"
    r"|imagine|suppose|pretend|remember|note|why|write (?:me )?an? (?:\w+ )?(?:story|poem|script|function|program))\b"
    r"|\b(?:recipe|instructions?|manual|routine|he|she|they|boss|teacher|doctor)\b[^.?!]{0,20}"
    r"(?:says?|said|told me|is:|:)"
    r"|\b(?:from now on|in future|whenever|every time|always|usually|every (?:day|morning))\b"
    r"|^\W*(?:first,? )?(?:i|we)"
    r"(?:'ll| will| am going to|'m going to| plan to| have to| normally| first)\b[^.!?]*\bthen"
)
