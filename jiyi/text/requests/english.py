"""What the readers of requests know of English: patterns, days, places, numerals and words."""

AUXILIARY = r"(?:do|does|did|am|is|are|was|were|have|has|had|can|could|will|would|should|shall)(?:n'?t)?"
_WH = r"(?:what|where|when|who|whom|whose|which|why|how)"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = r"(?:january|february|march|april|may|june|july|august|september|october|november|december)"
OPENING = r"(?:(?:and|so|but|also|then|now|well|ok|okay|hey|hi|hello|oh|please|sorry|wait|btw|just|quick question)\W+)"

CUES = {
    # Splitting a message into clauses
    "abbreviation": r"\b(?:dr|mr|mrs|ms|prof|st|mt|jr|e\.g|i\.e|vs|(?-i:No))\.$",
    "clause break": rf"(?:,? (?:and|but|so)|,)(?: also| then| now)? (?=(?:i|i'm|my|our|we|he|she|it|they|his|her|{_WH}"
    rf"|{AUXILIARY} (?:i|you|it|my)|please|tell me|convert|lives?|works?|likes?|loves?|hates?)\b"
    r"|the (?:\w+ ){1,3}(?:is|are|was)\b|the (?:time|weather) in)|,? (?=but )|, (?=not )| [-–—] ",
    "fragment": "",
    "greeting": r"^\W*(?:hi|hello|hey|hiya|howdy|yo|good (?:morning|afternoon|evening)|morning\W*$|nice to meet you)\b",
    # A clause's mood
    "question": rf"^{OPENING}*(?:(?:in |at |on |to |for |from )?{_WH}(?:'?s)?\b(?! an? | i | we | nice| cool| lovely)"
    rf"|{AUXILIARY} (?:i|you|we|he|she|it|they|there|my|our|the|that|this)\b"
    rf"|(?:tell|remind|give|show) me (?:of |about |again )?(?:{_WH}|my|our|the|if|whether)\b|(?:say|list) my\b"
    rf"|i (?:forg[eo]t|wonder|(?:can't|don't) (?:remember|recall)|(?:want|need|'d like) to know) (?:{_WH}|my name)"
    rf"|(?:remember|any idea) {_WH}\b)",
    "not a question": r"\b(?:guess|you know) what\W*$",
    "about me": r"\b(?:know|remember|tell me|learned|learnt|have)(?: \w+)? about (?:me|myself)\b|\bmy profile\b"
    r"|\bdo you (?:still )?(?:remember|know) me\b|\bwhat do you remember\W*$|\bdescribe me\b",
    "unreal": r"\b(?:if|suppose|supposing|imagine|pretend|hypothetically|wish|might|maybe|perhaps|translate"
    r"|role-?play|let's say|thinking (?:of|about)|considering)\b",
    "task": rf"^{OPENING}*(?:(?:can|could|would|will) you (?:please )?)?(?:write|translate|explain|summari[sz]e|draw"
    r"|generate|create|compose|draft|recommend|suggest|describe|help me|teach me|make me|plan|find|search|fix|debug"
    r"|sing|define|rewrite|list (?!my)|(?:tell|give|show) me (?:an?|some)|book (?:me|an?))\b(?! is\b)",
    # Numbers and times
    "number": r"\d+(?:[.,:]\d+)*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen"
    r"|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million|dozen|half|twice)\b",
    "weekday": rf"\b{_WEEKDAY}",
    "day": r"{weekday}|\b(?:today|tonight|tomorrow|yesterday)",
    "when": rf"{{day}}s?|\b(?:{_MONTH}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?= \d)|noon|midnight"
    r"|(?:morning|afternoon|evening|night|weekend|weekday)s?|(?:next|last|this|every|a|each) (?:day|week|month|year"
    r"|spring|summer|autumn|fall|winter)|daily|weekly|monthly|christmas|easter|(?:days?|weeks?|months?|years?) ago"
    r"|\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|\d\d?(?:st|nd|rd|th)(?! floor)|\d{1,4}[-/]\d\d?[-/]\d{1,4}"
    r"|(?<=in )(?:19|20)\d\d|(?<=since )(?:19|20)\d\d|\w+ o'clock)\b",
    # Requests
    "look up": r"\b(?:check|look up|tell me|give me|show me|get me|compare|convert|calculate|compute|work out|evaluate"
    r"|(?:want|like|need) to know|i wonder|let me know|find out|please)\b",
    "weather": r"\b(?:weather|forecast|temperatures?|rain\w*|snow\w*|sunny|cloudy|windy|stormy?|foggy|humid|drizzl\w+"
    r"|umbrella|brolly|sunscreen|(?:need|take|bring|wear|pack) an? (?:\w+ )?(?:jacket|coat|sweater|jumper)"
    r"|what (?:should i|to|do i) wear|how many degrees|like outside|(?:it|be) nice (?:out|(?:this |on )?{when})"
    r"|(?:warm|cold|hot|cool)(?:t?er|t?est)"
    r"|(?:it|be|how|get|\w+ is) (?:very |too |still |really |going to be )?(?:cold|hot|warm|chilly|freezing)"
    r"|(?:cold|hot|warm|chilly) (?:today|tomorrow|outside|now))\b",
    "compare": r"\b(?:compare[ds]?|comparison|than|versus|vs|warmer|colder|hotter|cooler)\b",
    "home": r"\b(?:here|home|my (?:city|town|area|place)|where i (?:live|am))\b",
    "there": r"(?<!is )(?<!will )\bthere\b|\bthat city\b",
    "someone's place": r"\bmy (?:home ?town|{person})",
    "one unit": r"\b(?:an?|the|per) $",
    "unknown money": r"(?:convert|how much is) {number} (?P<money>[a-z]+(?: [a-z]+)?) (?:to|in|into) ",
    "request words": r"\b(?:{when}|weather|forecasts?|temperatures?|time|date|day|days|week|like|outside|out|check|look"
    r"|looking|compare[ds]?|versus|vs|between|celsius|fahrenheit|degrees|current|local|rain\w*|snow\w*|umbrella|cold\w*"
    r"|hot\w*|warm\w*|sunny|windy|general|few|coming|moment|later|know|rn|atm|pls|plz|tmrw|tell|show|give|thanks|hours?"
    r"|good|chance|any|c"
    r"|f)\b",
}
"""Patterns, matched without regard to case. `{name}` stands for another pattern, in every language."""

# Days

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

# Places

PLACE_PREPOSITION = r"\b(?:in|for|at|on|of|about|between|compare|and|or|with|than|compared? to|vs|versus)\W+$"
NAME_PARTICLES = frozenset({"of", "de", "del", "da", "do", "upon", "am", "la", "es"})
NAME_WORDS = frozenset({"new", "city", "town", "nice"})
"""Ordinary words that are also parts of place names."""

# Numerals and money

SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SCALES = {"hundred": 100, "thousand": 10**3, "k": 10**3, "grand": 10**3, "million": 10**6, "billion": 10**9}
WORDLIKE_CURRENCIES = ("GBP", "KRW", "ZAR", "VND", "TRY")
"""Those whose names are everyday words too."""

# Words by role. Spaces part the entries, `_` joins the words of one, and any inflection matches.
# A group's name is shared with the other languages, so a question in one finds a line in another.

UNSTEMMED = "called evening cooking reading running swimming hiking fishing dancing painting gaming training"

FILLERS = """
    a about actually after again ago ah all also always am an and any anymore anything anyway are aren as at be because
    been before being both btw but by can cannot could couldn currently d definitely did didn do does doesn doing don
    done during each either else ever every exactly finally for from fyi had has hasn have haven having here hey hi how
    however if in in_the_end instead into is isn it its just kind kind_of ll lot lot_of m many more much must never no
    no_longer nor normally not now nowadays of off oh ok okay on once one only or originally out over please pretty
    quite re really recently right right_now shall should so some something sort still such super t than that the then
    there these these_days thing this those though to too totally type um up us usually used_to ve very was wasn well
    were weren what whats when where wheres which who whom whose why will with won would yeah yes yet you your
    absolutely especially particularly seriously severely mostly most best gonna supposed end_up ended_up
    by_the_way at_the_moment with_me around under behind inside near next_to already back previously what_time what_day
    what_date what_year what_month which_day which_year which_month how_long how_often how_far how_soon dont doesnt
"""
GLUE = "s"
SELF = "i im we me myself"
OWN = "my our mine ours"
THIRD = "he she him his her they their"
COMPANIONS = "with to for from"
RESETS = "the"

LIGHT = {
    "put": "put keep kept leave left store place hide hid hidden stash locate sit find found save stay move",
    "go": "go went gone head travel visit come came",
    "buy": "buy bought purchase order get got",
    "use": "use",
    "take": "take took taken bring brought",
    "make": "make made",
    "need": "need want plan",
    "start": "start begin began happen schedule held set depart",
    "see": "see saw seen",
    "have": "own adopt",
    "say": "say said tell told mention",
    "new": "new current usual next upcoming last final",
    "number": "number",
    "wear": "wear wore",
    "state": "status progress state",
    "play": "play practise practice",
}

PREDICATES = {
    "like": "like love enjoy prefer preference adore fond fan favourite favorite fave hate dislike detest stand"
    " i_m_into"
    " am_i_into really_into so_into keen",
    "live": "live reside based moved_to relocate",
    "name": "name called call_me nickname go_by surname",
    "age": "age how_old years_old",
    "birthday": "birthday born birth date_of_birth bday",
    "work": "work employ employer company",
    "job": "job occupation profession career for_a_living do_for_work line_of_work work_as",
    "allergic": "allergic allergy intolerant intolerance",
    "diet": "diet dietary dietary_restriction can_t_eat cannot_eat don_t_eat can_t_i_eat don_t_i_eat not_eat avoid",
    "study": "study learn major degree",
    "graduate": "graduate",
    "origin": "hometown home_town grew_up grow_up am_i_from i_m_from i_am_from come_from originally_from",
    "project": "project working_on building developing",
    "hobby": "hobby pastime free_time spare_time for_fun",
    "height": "height tall",
    "weight": "weight weigh",
    "fear": "afraid scared fear terrified phobia",
    "speak": "speak fluent",
    "blood": "blood_type blood_group",
}

PEOPLE = {
    "mother": "mother mom mum mommy mummy",
    "father": "father dad daddy",
    "parents": "parent",
    "sister": "sister sis",
    "brother": "brother",
    "daughter": "daughter",
    "son": "son",
    "child": "child children kid baby",
    "wife": "wife",
    "husband": "husband hubby",
    "partner": "partner spouse fiance fiancee",
    "girlfriend": "girlfriend",
    "boyfriend": "boyfriend",
    "grandmother": "grandmother grandma granny nan",
    "grandfather": "grandfather grandpa grandad",
    "uncle": "uncle",
    "aunt": "aunt auntie",
    "cousin": "cousin",
    "niece": "niece",
    "nephew": "nephew",
    "friend": "friend buddy pal",
    "colleague": "colleague coworker co_worker teammate",
    "classmate": "classmate",
    "boss": "boss manager supervisor",
    "neighbour": "neighbour neighbor",
    "roommate": "roommate flatmate housemate",
    "landlord": "landlord landlady",
    "cat": "cat kitten kitty",
    "dog": "dog puppy pup beagle labrador retriever poodle terrier corgi husky collie spaniel",
    "pet": "pet animal",
}

SYNONYMS = {
    "choose": "choose chose chosen choice pick decide decision select settle_on go_with went_with opt agree",
    "deadline": "deadline due submit hand_in",
    "end": "end expire expiry expiration finish run_out complete",
    "close": "close shut",
    "meeting": "meeting meet met",
    "appointment": "appointment appt booking book_for reservation reserve",
    "flight": "flight fly flew plane",
    "holiday": "holiday vacation trip",
    "cost": "cost price pay paid spend spent charge fee",
    "salary": "salary earn wage income",
    "password": "password passcode passphrase pin code combination combo",
    "wifi": "wifi wi_fi wireless",
    "phone": "phone mobile cell cellphone telephone smartphone",
    "email": "email e_mail email_address",
    "address": "address",
    "car": "car vehicle",
    "bike": "bike bicycle",
    "computer": "computer laptop pc",
    "home": "home house flat apartment",
    "city": "city town",
    "country": "country",
    "school": "school university college uni",
    "doctor": "doctor gp physician",
    "medicine": "medicine medication meds pill drug tablet",
    "wedding": "marry married wedding",
    "exam": "exam test",
    "present": "gift",
    "glasses": "glasses spectacles specs",
    "key": "key",
    "passport": "passport",
    "spare": "spare extra backup",
    "lend": "lend lent borrow loan",
    "give": "give gave given",
    "write": "write wrote written",
    "teach": "teach taught",
    "run": "run ran",
    "sell": "sell sold",
    "lose": "lose lost",
    "send": "send sent",
    "wake": "wake woke get_up",
    "sleep": "sleep slept go_to_bed bedtime",
    "lead": "lead led in_charge responsible handle",
    "launch": "launch release ship go_live",
    "arrive": "arrive arrival land",
    "recommend": "recommend recommendation suggest suggestion advise",
    "lounge": "living_room lounge",
    "drive": "drive drove",
    "park": "park",
    "colour": "colour color",
    "food": "food eat ate eaten dish cuisine meal snack",
    "drink": "drink drank beverage",
    "fruit": "fruit",
    "sport": "sport exercise workout",
    "music": "music listen song genre band singer",
    "film": "film movie",
    "book": "book novel read reading author",
    "language": "language programming_language",
    "instrument": "instrument",
    "season": "season",
    "brand": "brand model",
    "breed": "breed",
}

MEMBERS = {
    "breed": "beagle labrador retriever poodle terrier corgi husky collie spaniel tabby siamese",
    "colour": "red orange yellow green blue purple violet pink brown black white grey gray silver gold teal navy beige"
    " turquoise maroon crimson indigo lavender cyan magenta ginger olive",
    "fruit": "apple banana orange mango grape peach pear plum cherry strawberry blueberry raspberry melon watermelon"
    " pineapple kiwi lemon durian lychee apricot fig",
    "food": "pizza pasta sushi ramen noodle rice bread cheese chocolate cake curry taco burrito burger steak chicken"
    " beef pork lamb fish seafood shellfish shrimp salad soup sandwich dumpling egg tofu peanut nut mushroom tomato"
    " potato onion garlic broccoli spinach cilantro coriander olive lasagna lasagne spaghetti risotto pancake pie"
    " cookie ice_cream spicy meat vegetable fries pho paella biryani falafel hummus bacon barbecue gluten dairy"
    " dessert",
    "drink": "tea coffee latte espresso cappuccino americano mocha matcha oolong juice milk water beer wine whisky"
    " whiskey gin vodka rum cider cocktail soda cola coke lemonade smoothie cocoa kombucha alcohol chai ale",
    "sport": "football soccer basketball tennis badminton volleyball baseball cricket rugby golf hockey swimming swim"
    " running jog cycling hiking climb boulder ski surf yoga box skate row squash kayak sail",
    "hobby": "reading painting draw photography cooking bake garden knit sew chess fishing dancing sing gaming"
    " pottery woodwork camp",
    "music": "jazz rock pop classical blues hip_hop rap metal folk techno opera reggae punk indie",
    "instrument": "piano guitar violin cello drum flute saxophone trumpet ukulele bass clarinet harp",
    "language": "english chinese mandarin cantonese spanish french german italian japanese korean portuguese russian"
    " arabic hindi dutch swedish polish greek python java javascript typescript rust golang ruby kotlin swift php",
    "season": "spring summer autumn fall winter",
    "pet": "rabbit hamster parrot turtle tortoise goldfish horse bird snake lizard guinea_pig panda otter",
    "car": "toyota honda ford tesla bmw audi volvo subaru mazda nissan volkswagen kia hyundai mercedes jeep",
    "phone": "iphone pixel android samsung",
    "computer": "macbook thinkpad mac dell",
    "job": "engineer developer programmer teacher nurse lawyer designer accountant chef writer student scientist"
    " analyst architect dentist pilot driver artist musician journalist researcher consultant electrician plumber"
    " pharmacist professor photographer librarian vet farmer carpenter mechanic therapist translator paramedic",
    "diet": "vegetarian vegan pescatarian halal kosher keto gluten_free coeliac celiac",
}
