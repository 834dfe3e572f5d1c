"""The English that ranking knows. Text in other languages is searched without these aids."""


def has_phrase(words: list[str], phrases: tuple[str, ...]) -> bool:
    """Whether any of the phrases stands among some lower-case words."""
    line = f" {' '.join(words)} "
    return any(f" {phrase} " in line for phrase in phrases)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split(","))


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
NEGATIONS = word_set("never no nope nor not off t")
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
# So does one with these, unless it is a question: "run the tests", but not "how do I run the tests?"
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

# A reply that opens so only echoes the question.
NO_ANSWER = (
    "I don't know ",
    "I don’t know ",
    "I do not know ",
    "I'm not sure wh",
    "Let me check ",
    "Let me look ",
)
FIRST_PERSON = word_set("i me my mine myself we our us")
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
# They stand before the old value.
DISOWNING = _phrases("from, instead of, no more, not, rather than, replace, replaced")
# They stand between a subject and its verb: "Bob now takes".
ASIDES = word_set("actually also currently just now still")
# A question with one of these asks for the fact as it was, not for its correction.
FORMERLY = word_set("before first formerly initial initially old original originally previous previously")

# The stemmer cannot tell that the words of a group are one.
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
# Where someone lives is told by where they moved to. "We moved the file" says nothing of it.
FORMS |= {word: (word, "i moved to", "i just moved to", "we moved to") for word in ("live", "lives")}
