"""The word lists behind `naming.py`, in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FOREIGN_LEADS = (
    "me llamo", "mi nombre es", "je m'appelle", "ich heiße", "ich heisse", "mein name ist", "meu nome é",
    "o meu nome é", "me chamo", "chamo-me", "mi chiamo", "mijn naam is", "ik heet", "меня зовут",
)  # fmt: skip
REQUESTS = ("can ", "could ", "would ", "will ", "may ", "shall ")

# What hosts and models call themselves when nobody has named them.
DEFAULT_NAMES = _words("""
    ai assistant agent bard chatgpt claude codex copilot cursor deepseek gemini gemma glm gpt grok hermes
    kimi llama minimax mistral openai pi qwen
""")

# What may stand before a statement in its clause.
FILLERS = _words("""
    actually afternoon again ah all alright also and anyway before begin bonjour btw but by correction
    evening everyone fine first for forward from future fyi going good great hallo hello henceforth hey hi
    hiya hola howdy however important in instead intro introduction just know more morning nb no note now oh
    ok okay olá on one please pls ps quick record reference remember reminder right so sorry start sure
    thanks that the then there thing this though too update way we well yeah yes yo you
""")
# After one of these, the rest of the sentence is not the speaker's own claim.
DISTANCING = _words("""
    answer answered answers asked asks claim claimed claims e.g email example following game greet greeting
    if letter log message output outputs print printed prints prompt quote reads replied replies reply
    respond return returns said say saying says scene sings story template text transcript type typed types
    unless when whenever whether write writes wrote
""")
# After one of these, nothing in the message is.
MAKE_BELIEVE = _words("""
    hypothetically imagine pretend pretending proofread rephrase role-play roleplay suppose translate
""")

AFTER_A_NAME = _words("""
    again anyway btw by for from going henceforth here i i'm if instead nice now ok okay or please pls
    speaking thanks the then these though too
""")
PARTICLES = _words("al bin da de del della den der di do dos du el ibn la le ten ter van von")

ADJECTIVE_ENDINGS = ("ed", "ing", "ful", "less", "able", "ible", "ous", "ive", "ist", "ally", "tic", "ical")
LOOKALIKE_NAMES = _words("""
    alfred channing fleming irving khaled manfred mildred mohamed mohammed muhammed rasheed sterling waleed
    wilfred winifred xiaoming
""")
NAMES_ONLY_WITH_A_CAPITAL = _words("april august june may will")

NEVER_NAMES = _words(
    "a hidden incorrect invalid misspelt none not nothing null on the undefined unknown wrong"
)
# Words that follow "I'm", "my name is" or "call me" and name nobody.
COMMON = NEVER_NAMES | _words("""
    about above absent admin afk afraid after afterwards again ahead alive all almost alone already also
    always an and angry anonymous anything anytime anywhere around as asap asleep at autistic awake aware
    away awesome back bad before beginner behind being below best better biased black blank blind bold bored
    both broke broken bug busy but by calm case catchy certain cheesy christmas clear close cold common cool
    correct cranky crazy cut cute cynical dead deaf different difficult directly doing done down drowsy
    drunk dull dumb early easy either empty error even everywhere false familiar famous far fast fine first
    fit for free friday from full fun funny garbage gay generic gibberish glad going gone good great grumpy
    guilty happy hard help her here high him his home hot how hungover hungry idiot if ill important
    impossible in insane instead irrelevant is issue it just kidding lame last late later lazy like live lol
    long lost lovely lower lowercase lucky mad maybe me mine monday more mud my myself naive names neither
    nervous never new newbie next nice no nobody noob now nuts odd of off offline often ok okay old once one
    online only or out over overweight paranoid perfect picky pregnant pretty private problem public
    question quickly quite rare ready real really redacted right root sad safe same saturday secret set
    short sick silly simple single sleepy slow smart so some someone something sometime sometimes somewhere
    soon sorry spelt still strange stubborn stuck stupid sunday sure taken that their them there these
    thirsty this those thursday tired to today tomorrow tonight too true tuesday twice ugly unhappy unique
    unsure unusual unwell up upper uppercase upset urgent us used useless using very weak wednesday weird
    welcome well what whatever when whenever where white who why with worse written yes yet young your yours
""")

# Capitalised words for what a person is, rather than who.
GROUPS = _words("""
    afghan african albanian algerian american arab argentine argentinian armenian asian aussie australian
    austrian bangladeshi basque belarusian belgian bengali bolivian bosnian brazilian british buddhist
    bulgarian canadian catalan catholic caucasian chilean chinese colombian croatian cuban czech danish
    democrat dutch ecuadorian egyptian english estonian ethiopian european filipina filipino finnish french
    georgian german ghanaian greek hindu hispanic hungarian icelandic indian indonesian iranian iraqi irish
    israeli italian jamaican japanese jewish kenyan kiwi korean kurdish latina latino latvian lebanese
    lithuanian malaysian mexican mormon moroccan muslim nepali nigerian norwegian orthodox pakistani
    palestinian persian peruvian polish portuguese protestant republican rican romanian russian saudi
    scottish serbian sikh singaporean slovak slovenian somali spanish swedish swiss syrian taiwanese tamil
    texan thai tunisian turkish ukrainian uruguayan venezuelan vietnamese welsh
    aquarius aries cancer capricorn gemini libra pisces sagittarius scorpio taurus virgo
    administrator analyst android architect backend based ceo chief cto designer dev developer devops
    director engineer engineering frontend gen head junior lead linux mac manager owner pro product
    qa senior software staff support team user vegan vegetarian windows
""")
