"""Every word list, in lower case: for search and recall, for comparing facts, and for names.

The lists are English unless they say otherwise. Text in other languages is handled without them.
"""


def has_phrase(words: list[str], phrases: tuple[str, ...]) -> bool:
    """True if the lower-case words contain one of the phrases."""
    line = f" {' '.join(words)} "
    return any(f" {phrase} " in line for phrase in phrases)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


# --- Search and recall ---

STOP_WORDS = word_set("""
    a about after again all also am an and any anything are aren as at be because been before being both but
    by can could couldn d did didn do does doesn doing don done during each either else ever for from had
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its
    itself just ll m many may me might mine more most much must my myself no nor not of off on once only onto
    or other our ours ourselves out over own re s same shall she should shouldn so some something such t than
    that the their theirs them themselves then there these they this those through to too under until up upon
    us ve very was wasn we were weren what when where whether which while who whom whose why will with would
    wouldn you your yours yourself
""")
CONTRACTIONS = word_set("d ll m re s t ve")
DENIALS = word_set("never no nope nor not off t")
NAMES = word_set("don may us will")

# Words that frame a question or a request, and say little of what it is about.
FRAME_WORDS = word_set("""
    according ago ask asked describe described discuss discussed earlier exactly formerly get gets got
    initially kind kinds know last lately let likely mention mentioned now originally please previously recall
    recently remember remind said say says sort still talk talked tell thing things think told type types use
    used uses using want wanted
""")

# A sentence made of these alone steers the work at hand, and asks nothing of the past.
STEERING_WORDS = word_set("""
    added afternoon ahead alright awesome back better bye carry continue cool correct evening everything
    explain fine go going good great happened hello help hey hi hmm instead keep lgtm longer look looks make
    makes maybe mean morning need never next nice nope noted ok okay one perfect proceed ready really redo
    rest retry right see seems sense shorter simpler sorry sound sounds stop sure thank thanks try understood
    undo wait way well worked working works wrong yeah yep yes
""")
# These count as steering words too, except in a question: "run the tests", but not "how do I run the tests?"
WORK_WORDS = word_set("""
    add apply bug build change changes check clean code commit create delete diff error errors fail failed
    failing fails file files finish first fix function implement issue like line list new open option output
    plan project push read refactor remove resume revert review run save second ship show start step summarize
    task test tests update work write
""")
IDLE_WORDS = STOP_WORDS | FRAME_WORDS | STEERING_WORDS
GENERIC_WORDS = IDLE_WORDS | WORK_WORDS
ABOUT_ONESELF = _phrases("do i, did i, my")
PAST_TENSE = word_set("did happened was were")
QUESTION_WORDS = word_set("how what when where which who why")
QUESTION_OPENINGS = QUESTION_WORDS.union(
    _phrases("whats, did, does, do i, do we, do you, is, are, was, were, am i, have i, have we, remind me")
)

# A reply that starts with one of these is no answer.
NO_ANSWER = (
    "I don't know ",
    "I don’t know ",
    "I do not know ",
    "I'm not sure wh",
    "Let me check ",
    "Let me look ",
)
# The last sentence of a message that only says what comes next: "Let me check the tests."
ANNOUNCEMENT = (
    r"(?i)(?:^|[.!,:] )(?:(?:now|first|next),? )?(?:let me(?! know)|let['’]s|I['’]ll|I will|I['’]m going to) "
    r"(?:(?![.!?] ).)*$|[\w`](?::|…|\.\.\.)$"
)
NUMBER_WORDS = word_set("two three four five six seven eight nine ten twelve twenty hundred twice dozen")

# What a question asks for, by a word or a pair of words in it.
ASKS_TIME = _phrases("""
    when did, when is, when was, how long, what date, what day, what year, which day, which month,
    which year
""")
ASKS_NAME = _phrases("where, which, who, name, names, called")
ASKS_NUMBER = _phrases("""
    how big, how far, how large, how many, how much, how often, how old, limit, number, port, size, version,
    what time
""")
ASKS_COMMAND = _phrases("command, commands, ran, run")
# Whose words a question is about.
ABOUT_ASSISTANT = _phrases("did you, you said, you told, you suggested, you recommended, assistant")
ABOUT_USER = _phrases("i, my, user")

RELATIVE_TIME = word_set("ago last on past this today yesterday")
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
TIME_WORDS = WEEKDAYS | word_set("""
    ago yesterday today tonight tomorrow last next recently since week weeks weekend month months year years
    january february march april june july august september october november december
    summer winter spring autumn
""")
# 9:30, 5pm, 2026-03-01, 30 seconds
CLOCK_OR_SPAN = r"\d(?::\d\d|-\d\d-\d\d|[ -]?(?:[ap]m|m?s|secs?|seconds?|mins?|minutes?|h|hours?|days?))\b"

# What people say when they take back or replace a fact.
TAKING_BACK = _phrases("actually, correction, no, wait, sorry, oops, scratch that, make that, meant, my bad")
TAKING_BACK_WORDS = word_set(" ".join(TAKING_BACK)) | STEERING_WORDS
CHANGE = _phrases("""
    actually, after all, any more, anymore, back to, bump, bumped, cancelled, change, change of plan, changed,
    convert, correction, cut, delayed, double, down to, downgrade, drop, dropped, extend, extended,
    from here on, from now, from now on, from today, from tomorrow, from tonight, given up, going forward,
    gone, halve, has left, increase, increased, instead, leaving, left the, lower, lowered, make it,
    make that, meant, migrated, misspoke, move, moved, moving, new, no longer, no more, now, nowadays, ported,
    postponed, push, pushed, raise, raised, rather than, rebooked, reduce, reduced, rename, renamed, replace,
    replaced, replacement, replaces, replacing, rescheduled, retired, retiring, reverted, rewrote,
    scratch that, settled on, shorten, slipped, stop, stopped, swap, swapped, switch, switched, switching,
    take over, taken over, takes over, the old, these days, took over, up to, update, updated, upgrade,
    upgraded, was wrong
""")
# Phrases that come before the old value.
DISOWNING = _phrases("from, instead of, no more, not, rather than, replace, replaced")
# Words that come between a subject and its verb: "Bob now takes".
ASIDES = word_set("actually also currently just now still")
# A question with one of these asks for the fact as it was, not for its correction.
FORMERLY = word_set("before first formerly initial initially old original originally previous previously")

# Forms of one word that the stemmer does not join.
_GROUPS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes,
    grow grew grown, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led,
    leave left, lend lent, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden, run ran,
    say said, see saw seen, sell sold, send sent, shoot shot, sing sang sung, sit sat, sleep slept,
    speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke,
    wear wore worn, win won, write wrote written, die died dying,
    child children kid kids, person people, man men, woman women, foot feet, tooth teeth, mouse mice,
    mother mom mum, father dad, grandmother grandma, grandfather grandpa,
    photo photos picture pictures pic pics photograph, movie movies film films,
    favorite favourite fav fave, color colour colors colours, license licence,
    database db, repository repo, config configuration, doc docs documentation, prod production,
    env environment, auth authentication, dir directory folder, postgres postgresql, kubernetes k8s,
    app application, js javascript, ts typescript, dependency dependencies deps
"""
FORMS = {word: tuple(group) for group in map(str.split, _GROUPS.split(",")) for word in group}
# "I moved to Lisbon" answers where someone lives. "We moved the file" does not.
FORMS |= {word: (word, "i moved to", "i just moved to", "we moved to") for word in ("live", "lives")}

# German, Dutch, Scandinavian, French, Spanish, Portuguese, Italian, Polish.
FOREIGN_STOP_WORDS = word_set("""
    das dem der ein eine es für ich ist mein meine mit nicht und wann warum welche wer wie wir wo zu
    een het hoe ik mijn waar wat är det er hur hva hvad hvor jag jeg och og på vad
    avec ce dans des du est et je le les mon ou où pour pourquoi quand quel quelle qui sur un une
    cómo con cuál cuándo cuánto de del dónde el en está la las los mi para por que qué quién se una
    como é em meu minha não onde qual quando quem um uma che chi cosa di è il mio perché
    co czy gdzie jak jest kiedy się
""")
# A pattern for the question words, endings and particles of Chinese, Japanese and Korean.
UNSPACED_STOP_WORDS = (
    "为?什[么麼]|怎[么麼]|时候|多少|我们|[我你的了是吗嗎呢哪谁誰]"
    "|[でま]すか|どこ|いつ|だれ|[何のはをがに]"
    "|언제|어디|무엇|누구|어떻게|하?나요|인가요|[습입]니까|[뭐왜는은을를]"
)

# --- Comparing facts ---

# Other wordings of the same thing. Each pattern is matched as whole words, in this order.
REWORDINGS = (
    (r"can(?:'t|not)", "can not"),
    (r"won't", "will not"),
    (r"(do|does|did|is|are|was|were|should|must|has|have|would)n'?t", r"\1 not"),
    (r"i'?m", "i am"),
    (r"j'(\w+)", r"je \1"),
    (r"n'(\w+)|ne (\w+)(?= pas| jamais)", r"\1\2"),
    (r"^((?:the )?user .{1,60}?) (?:their|his|her)", r"\1 my"),
    (r"(?:the )?user's|the user|^user", "i"),
    (r"from now on|going forward|these days|in (?:the )?future|any ?more", ""),
    (r"^(?:actually|correction|update|no(?=,))", ""),
    (r"^(?:you (?:should|must|need to)|i (?:want|need|would like) you to)", ""),
    (r"make sure (?:to|that|you)|be sure to", ""),
    (r"no longer|not ever|never|avoid(?:s)?|refrain from|^no|^stop", "not"),
    (r"hates?|dislikes?|detests?|can not stand", "not like"),
    (r"loves?|enjoys?", "like"),
    (r"(prefers?|likes?) (?:using|to use)", r"\1"),
    (r"rather than|instead of|and not|(?<=,) not", " over"),
    (r"(prefers? \S+(?: \S+)?) to", r"\1 over"),
    (r"(?:(?:am|is) )?based in|resides? in|(?:have |has )?moved to", "live in"),
    (r"(?:have |has )?switched to", "use"),
    (r"(works?) for", r"\1 at"),
    (r"(?:is|am) (?:called|named)|'s name is", " is"),
    (r"i go by", "call me"),
    (r"time zone|tz", "timezone"),
    (r"favourite|preferred", "favorite"),
    (r"colour", "color"),
    (r"reply|respond", "answer"),
    (r"replies|responses", "answers"),
    (r"brief|concise|terse", "short"),
    (r"has", "have"),
)
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
# Words that a comparison ignores.
FILLER = word_set(
    "a an the i my me mine do does please really actually now currently also should must that instead"
)
COPULAS = word_set("is am are")
NEGATIONS = word_set(
    """not no without nor none nobody nothing nicht kein keine keinen nie niemals ohne pas jamais sans nunca
    não nao sin sem non niet geen nooit inte ikke не нет никогда без değil asla 不 别 没 勿 안"""
)
# Words that limit a statement.
QUALIFIERS = word_set(
    """only except unless but sometimes rarely seldom usually occasionally often was were used former formerly
    ex previously stopped quit until optional less least most"""
)
# Words that start a phrase which may come first or last in its sentence.
OPENERS = word_set("on in at for when whenever before after if during with while by")
LINKS = OPENERS | word_set("of to from and or as be it over always you your")
# Two statements that share no more than these are not about the same thing.
WEAK = LINKS | word_set("use like prefer want need have run keep write make go get")
# Verbs that can hold for many objects at once, so that a new object corrects nothing.
ADDITIVE = word_set(
    """like know speak have own play allergic interested learn study collect read watch eat drink familiar
    experience good installed run check ask add update explain test"""
)
# A text of these alone says nothing to remember.
SMALL_TALK = word_set(
    """a about ah all alright and anything asdf awesome blah bye cheers cool did do done everything fine foo
    for good goodbye got great ha haha hello help hey hi hm hmm i idk is it job k later lol lot makes me mind
    morning much nah never nevermind nice night no nope nothing now nvm of oh ok okay one perfect please
    problem remember right said see sense so something sorry sounds stuff sure test testing thank thanks that
    that's the there these thing things this those thx too ty uh um very well what whatever worked works wow
    yeah yep yes you your danke gracias merci obrigado obrigada grazie hola hallo ja si sí oui спасибо
    谢谢 好的 ありがとう"""
)
# Alternatives: choosing one word of a set rules out the others.
RIVALS = tuple(
    map(
        word_set,
        (
            "tab space",
            "dark light",
            "short long detailed verbose thorough",
            "formal informal casual",
            "before after",
            "on off",
            "enable disable enabled disabled",
            "allow forbid deny block allowed forbidden",
            "include exclude omit skip",
            "with without",
            "add remove delete keep",
            "show hide",
            "run skip",
            "hourly daily nightly weekly monthly yearly",
            "simply briefly thoroughly",
            "ascending descending",
            "public private",
            "absolute relative",
            "uppercase lowercase",
            "small large big",
            "high low",
            "early late",
            "true false",
            "strict loose",
            "more less fewer",
            "first last",
            "left right",
            "single double",
            "married single divorced",
            "metric imperial",
            "celsius fahrenheit",
            "morning afternoon evening night",
            "tea coffee",
            "vegan vegetarian pescatarian",
            "junior senior beginner expert",
            "rebase merge squash",
            "british american",
            "remote remotely onsite office home",
            "monday tuesday wednesday thursday friday saturday sunday weekend weekday",
            "english german french spanish portuguese italian dutch japanese chinese russian",
            "vim neovim nvim emacs vscode code helix zed nano sublime intellij",
            "bash zsh fish nushell powershell",
            "linux macos mac windows ubuntu debian fedora arch nixos",
            "firefox chrome safari edge brave",
            "npm pnpm yarn bun",
            "pip uv poetry conda pipenv",
            "pytest unittest",
            "jest vitest mocha",
            "docker podman",
            "postgres postgresql mysql sqlite mariadb",
            "http https ssh",
            "iphone android",
        ),
    )
)

# --- Names ---

FOREIGN_LEADS = (
    "me llamo", "mi nombre es", "je m'appelle", "ich heiße", "ich heisse", "mein name ist", "meu nome é",
    "o meu nome é", "me chamo", "chamo-me", "mi chiamo", "mijn naam is", "ik heet", "меня зовут",
)  # fmt: skip
REQUESTS = ("can ", "could ", "would ", "will ", "may ", "shall ")

# What hosts and models call themselves when nobody has named them.
DEFAULT_NAMES = word_set("""
    ai assistant agent bard chatgpt claude codex copilot cursor deepseek gemini gemma glm gpt grok hermes
    kimi llama minimax mistral openai pi qwen
""")

# Words that may come before "my name is" in its clause.
BEFORE_A_NAMING = word_set("""
    actually afternoon again ah all alright also and anyway before begin bonjour btw but by correction
    evening everyone fine first for forward from future fyi going good great hallo hello henceforth hey hi
    hiya hola howdy however important in instead intro introduction just know more morning nb no note now oh
    ok okay olá on one please pls ps quick record reference remember reminder right so sorry start sure
    thanks that the then there thing this though too update way we well yeah yes yo you
""")
# After one of these, the rest of the sentence is not the speaker's own claim.
DISTANCING = word_set("""
    answer answered answers asked asks claim claimed claims e.g email example following game greet greeting
    if letter log message output outputs print printed prints prompt quote reads replied replies reply
    respond return returns said say saying says scene sings story template text transcript type typed types
    unless when whenever whether write writes wrote
""")
# After one of these, the rest of the message is not the speaker's own claim.
MAKE_BELIEVE = word_set("""
    hypothetically imagine pretend pretending proofread rephrase role-play roleplay suppose translate
""")

AFTER_A_NAME = word_set("""
    again anyway btw by for from going henceforth here i i'm if instead nice now ok okay or please pls
    speaking thanks the then these though too
""")
PARTICLES = word_set("al bin da de del della den der di do dos du el ibn la le ten ter van von")

ADJECTIVE_ENDINGS = ("ed", "ing", "ful", "less", "able", "ible", "ous", "ive", "ist", "ally", "tic", "ical")
LOOKALIKE_NAMES = word_set("""
    alfred channing fleming irving khaled manfred mildred mohamed mohammed muhammed rasheed sterling waleed
    wilfred winifred xiaoming
""")
NAMES_ONLY_WITH_A_CAPITAL = word_set("april august june may will")

NEVER_NAMES = word_set(
    "a hidden incorrect invalid misspelt none not nothing null on the undefined unknown wrong"
)
# Words that follow "I'm", "my name is" or "call me" and name nobody.
NOT_NAMES = NEVER_NAMES | word_set("""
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
GROUPS = word_set("""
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
