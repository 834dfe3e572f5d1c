"""The words that plain rules know. They are English, but for negation. All are lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Other wordings of the same thing. Each pattern is matched as whole words, in this order.
REWORDINGS = (
    (r"can(?:'t|not)", "can not"),
    (r"won't", "will not"),
    (r"(do|does|did|is|are|was|were|should|must|has|have|would)n'?t", r"\1 not"),
    (r"i'?m", "i am"),
    (r"j'(\w+)", r"je \1"),
    (r"n'(\w+)|ne (\w+)(?= pas| jamais)", r"\1\2"),
    (r"i've", "i have"),
    (r"i'd", "i would"),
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
    (r"prior to", "before"),
    (r"(\d+) ([ap]m)", r"\1\2"),
)
_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: str(number) for number, word in enumerate(_COUNTING.split())}
# They change nothing that is said.
FILLER = _words(
    "a an the i my me mine do does please really actually now currently also should must that instead"
)
COPULAS = _words("is am are")
NEGATIONS = _words(
    """not no without nor none nobody nothing nicht kein keine keinen nie niemals ohne pas jamais sans nunca
    não nao sin sem non niet geen nooit inte ikke не нет никогда без değil asla 不 别 没 勿 안"""
)
# Added to a statement, they take some of it back.
QUALIFIERS = _words(
    """only except unless but sometimes rarely seldom usually occasionally often was were used former formerly
    ex previously stopped quit until optional less least most"""
)
# They open a phrase that may stand first or last.
OPENERS = _words("on in at for when whenever before after if during with while by")
LINKS = OPENERS | _words("of to from and or as be it over always you your")
# Two statements that share no more than these are not about the same thing.
WEAK = LINKS | _words("use like prefer want need have run keep write make go get")
# One can do this to many things at once, so another object is no correction.
ADDITIVE = _words(
    """like know speak have own play allergic interested learn study collect read watch eat drink familiar
    experience good installed run check ask add update explain test"""
)
# A text of these alone says nothing to remember.
SMALL_TALK = _words(
    """a about ah all alright and anything asdf awesome blah bye cheers cool did do done everything fine foo
    for good goodbye got great ha haha hello help hey hi hm hmm i idk is it job k later lol lot makes me mind
    morning much nah never nevermind nice night no nope nothing now nvm of oh ok okay one perfect please
    problem remember right said see sense so something sorry sounds stuff sure test testing thank thanks that
    that's the there these thing things this those thx too ty uh um very well what whatever worked works wow
    yeah yep yes you your danke gracias merci obrigado obrigada grazie hola hallo ja si sí oui спасибо
    谢谢 好的 ありがとう"""
)
# Members of one set take each other's place.
RIVALS = tuple(
    map(
        _words,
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
