"""Classes of English words, as patterns."""

from jiyi.text.grammar import one_of

PET = one_of(
    """cat kitten dog puppy rabbit bunny hamster parrot horse tortoise turtle goldfish guinea_pig pet labrador
    beagle poodle corgi retriever terrier spaniel husky collie pug"""
)
SEVERAL = one_of("friend colleague coworker co-worker neighbou?r cousin classmate client niece nephew aunt uncle")
_KIN = one_of(
    """mother mum mom father dad parents wife husband partner spouse girlfriend boyfriend fianc[eé]e? daughter son
    kid child children baby toddler sister brother grandmother grandma grandfather grandpa granddaughter grandson
    boss manager roommate flatmate best_friend doctor landlord"""
)
_WHICH = one_of("older younger elder eldest oldest youngest little big twin baby golden black rescue tabby pet")
RELATION = rf"(?:{_WHICH} |step-?|half-)?(?:{_KIN}|{SEVERAL}|{PET})(?:-in-law)?"
SYNONYMS = {
    "mum": "mother",
    "mom": "mother",
    "dad": "father",
    "grandma": "grandmother",
    "grandpa": "grandfather",
    "kid": "child",
    "coworker": "colleague",
    "co worker": "colleague",
    "kitten": "cat",
    "puppy": "dog",
    "color": "colour",
    "movie": "film",
    "db": "database",
    "option": "plan",
    "diabetic": "diabetes",
    "asthmatic": "asthma",
    "epileptic": "epilepsy",
    "celiac": "coeliac",
}

FUNCTION_WORD = one_of(
    """a an the this that these those it its i me my you your he she him his her we us our they them their and or
    but so if when whenever once after before because as at on in to for from with without by of about up out back
    over not no is are was were be been am do does did has have had will would can could should what which who how
    why where here there now then later soon today tomorrow tonight yesterday again too very really just still also
    all some any every something anything nothing please"""
)
LANGUAGE = one_of(
    """english chinese mandarin cantonese spanish french german italian portuguese japanese korean russian arabic
    hindi dutch polish swedish turkish greek vietnamese thai"""
)
NOT_NAME = (
    rf"\b(?!(?-i:Will)\b)(?:{FUNCTION_WORD}|{LANGUAGE}|"
    + one_of(
        """crazy stupid lazy silly old old-fashioned paranoid naive maybe asap sometime anytime first next right
        names? ok okay fine good great sorry sure tired happy sad hungry busy bored sick new done ready home
        confused lost late curious glad excited back wrong hard long short spelled spelt pronounced missing common
        unusual difficult important irrelevant secret private unknown misspelled american british canadian
        australian indian irish scottish welsh mexican brazilian asian african european nigerian danish norwegian
        finnish swiss ukrainian christian muslim jewish catholic hindu buddhist vegan vegetarian gay single married
        pregnant diabetic (?:mon|tues|wednes|thurs|fri|satur|sun)day \\w{4,}ing \\w{4,}ly batman stuck free safe
        cold hot drunk broke blind deaf awake alive alone afraid angry upset serious nervous anxious black white
        dead well fat thai czech jain sikh latinx human ready male female unsure
        \\w{3,}(?:ian|ean|ese|can|yan)(?<!adrian|julian|fabian|damian|vivian|duncan)(?<!llian|stian)
        \\w{4,}(?:ed|ful|less)(?<!mmed|amed|fred) into gonna wanna kinda sorta outta solo pro emo psycho extra
        latin[ao] iraqi israeli pakistani saudi filipin[ao] hetero anti skeptical sceptical impressed"""
    )
    + r")\b|'s$"
)
GIVEN_NAME = one_of(
    """aaron adam ahmed aisha alex ali alice amir amy ana andrew anna ben bob carlos charlie chloe chris claire dan
    daniel dave david diego elena ella emily emma eric fatima george hannah harry ivan jack jake james jane jason
    jen jessica jim joe john jose josh julia kate ken kevin kim laura lee leo liam lily linda lisa lucas lucy luis
    maria marco mary matt maya mei mia michael mike mohammed nick nina noah nadia oliver olivia omar paul pete peter
    priya rachel rahul raj ravi ryan sam sara sarah sofia sophie steve tim tom tony wei yuki zoe abdul amit andy
    anne arjun arun ashley beth brian catherine charlotte chen connor deepak dylan ed edward elizabeth ethan felix
    gabriel greg hassan helen henry ian imran isabel jacob jamie jeff jennifer jenny jess jin jordan jorge joseph
    juan julie justin karen katie kyle lauren lin liz louis luke manuel mark martin max megan miguel ming mohamed
    natalie nathan neil nicole nikhil oscar patrick phil pierre richard rob robert rohan ruth samuel sanjay scott
    sean simon stephen susan thomas tyler victor vijay vikram william yusuf zach noor"""
)
CITY = one_of(
    """london paris berlin madrid rome lisbon dublin amsterdam vienna prague oslo stockholm copenhagen zurich munich
    barcelona milan manchester leeds glasgow edinburgh bristol cork new_york boston chicago seattle austin denver
    portland los_angeles san_francisco toronto vancouver montreal sydney melbourne auckland tokyo osaka seoul
    beijing shanghai singapore mumbai delhi bangalore dubai cairo lagos nairobi"""
)
_COMMON_NOUN = one_of(
    """tears fear hope denial peace poverty pain harmony sin luxury chaos constant total town city country
    countryside suburbs? downtown campus halls village woods mountains middle past present future student rural
    another different one two bed jeans python java rust linux windows mac macos android ios typescript notion
    obsidian figma jira github gitlab outlook iphone ubuntu vim neovim react vue docker spotify gmail slack chrome
    firefox aws azure postgres production management marketing sales step plan nights? days? remote work school"""
)
_DWELLING = one_of("apartments? flats? house housing dorms? basement room floor building office desk seat team")
NOT_PLACE = (
    rf"\b(?:(?!(?:the|of|on)\b){FUNCTION_WORD}|{_DWELLING})\b|^{_COMMON_NOUN}\b|\d"
    r"|^(?-i:the [a-z])(?!(?:k|s|sa|etherlands|ague|hilippines)$)"
    r"|^(?-i:[a-z]+ing)\b(?<!jing)(?<!qing)(?<!ming)(?<!reading)"
)
JOB = one_of(
    """engineer developer programmer designer teacher nurse doctor lawyer accountant student manager scientist
    analyst writer artist chef cook driver pilot architect consultant professor lecturer researcher dentist
    pharmacist vet veterinarian therapist physiotherapist psychologist journalist editor photographer musician
    electrician plumber carpenter mechanic farmer librarian translator paramedic firefighter officer barista baker
    surgeon physician midwife freelancer founder director assistant specialist technician administrator coordinator
    recruiter marketer worker owner tutor coach trainer actor illustrator dev ceo cto solicitor attorney economist
    biologist chemist physicist waiter waitress bartender cashier receptionist hairdresser barber welder florist
    butcher tailor auditor banker realtor optician nanny soldier secretary clerk interpreter statistician geologist"""
)
CONDITION = one_of(
    """diabetes diabetic asthma asthmatic epilepsy epileptic c(?:o)?eliac hypertension high_blood_pressure adhd
    autism low_blood_pressure heart_(?:condition|disease|failure) kidney_disease crohn's arthritis migraines cancer
    dyslexia dyslexic depression anxiety ibs gout ha?emophilia ana?emia pacemaker colou?r[-_]?blind pregnant
    high_cholesterol dementia alzheimer's parkinson's lupus eczema psoriasis multiple_sclerosis sleep_apno?ea"""
)
MEDICINE = one_of(
    "insulin warfarin metformin lithium statins? blood_thinners? antidepressants levothyroxine beta_blockers"
    r" \w{3,}(?:pril|olol|statin|sartan|azole|oxetine|traline|opram|azepam|dipine)"
)
DIET = one_of("vegetarian vegan pesc[ae]tarian keto paleo halal kosher plant-based")
WORK = one_of(
    """project script module api feature system website site page app application platform service code docs
    documentation report paper thesis dissertation proposal draft prototype version chapter tests migration refactor
    deployment design review model scraper plugin tool game novel book contract budget slides deck frontend backend
    database demo pipeline dashboard release launch redesign integration renovation bot library mvp pr rollout"""
)
DECISION_TOPIC = one_of("plan option database framework vendor supplier hotel venue design approach logo name date")
NUMBER = (
    r"(?:\d{1,3}|(?:twenty|thirty|forty|fifty|sixty|seventy|eighty)(?:[- ]\w{3,5})??|one|two|three|four|five|six|seven"
    r"|eight|nine|ten|eleven|twelve|\w{3,5}teen)"
)
