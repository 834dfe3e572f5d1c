"""What an instruction asks to keep, which store it belongs in, and whether it lasts.

In doubt, what the person asks to remember is kept (`unfit`), and what they merely said is not (`is_passing`).

Quoted words are ignored. A word of habit ("always", "whenever") outweighs a mere hint of a
time or a project, but not a plain limit such as "for now" or "in this repo".
"""

import re
from typing import Literal

from boundmem.language.vocabulary import SMALL_TALK
from boundmem.store.entry import Store

Unfit = Literal["project", "temporary", "trivial"]


def _any(*patterns: str) -> str:
    """Join patterns, to be compiled on first use: a checkpoint needs only a few."""
    return "(?i)" + "|".join(f"(?:{pattern})" for pattern in patterns)


_QUOTED = re.compile(r"\"[^\"\n]{1,60}\"|“[^”\n]{1,60}”|(?<!\w)['‘][^'’\n]{1,60}['’](?!\w)")
_HABIT = _any(
    r"\b(?:always|never|every|each|whenever|usually|generally|normally|by default|in general|prefers?)\b",
    r"\b(?:from now on|going forward|when i|if i|e\.g|such as|for example)\b|^(?:when|if)\b",
    r"\b(?:immer|nie|siempre|sempre|toujours)\b",
)

_PLACES = r"(?:repo(?:sitory|sitorie)?|project|code ?base|monorepo|workspace)"
_EVERY = r"(?:all|every|any|each|other|new|across|whatever|whichever)"
_PARTS = r"(?:branch|pr|pull request|ticket|package|module|service|app|crate|library|function|class|file)"
_TICKET = r"(?-i:(?!(?:UTF|ISO|SHA|RFC|GPT|PEP)-)[A-Z]{2,8}-\d+)"
_NUMBERED_WORK = r"\b(?:pr|mr|pull request|merge request|issue|ticket|bug) ?[#!]?\d+\b"
_SOURCE_FOLDER = r"(?<![\w/~.-])(?:\./)?(?:src|lib|app|pkg|cmd|internal|packages|services|tests?)/\w"
_SOURCE_FILE = r"\.(?:py|[jt]sx?|go|rs|java|rb|c|cpp)\b"
_EVERYWHERE = _any(
    rf"\b{_EVERY}(?: of)?(?: my| our| the)?(?: \w+)? {_PLACES}s?\b",
    r"\bnot (?:just|only)\b|\b(?:everywhere|projects|repos|repositories)\b",
)
_THIS_PROJECT = _any(
    rf"\b(?:this|our)(?: \w+)? {_PLACES}\b(?! (?:manage|lead|owner))",
    rf"\bthis {_PARTS}\b",
    r"\b(?:diesem|dieses) (?:projekt|repo\w*)|\b(?:n?este|ce|questo) (?:pro[jyg]e\w+|repo\w*|dépôt)",
    r"этом (?:проекте|репозитории)|(?:这个|本)(?:项目|仓库)|この(?:プロジェクト|リポジトリ)",
)
_HINT_OF_A_PROJECT = _any(
    _NUMBERED_WORK,
    r"(?<![\w&])#\d{1,5} (?:is|was|has|needs|fixes)\b",
    rf"\b(?:ticket|issue|bug|story|on|fixed|closed?) {_TICKET}\b",
    rf"\b{_TICKET} (?:is|was) (?:still )?(?:blocked|done|open|closed|fixed|merged|assigned|in|waiting)\b",
    # A commit or a branch.
    r"\bcommit (?=[a-f]*\d)[0-9a-f]{7,40}\b",
    r"\bbranch (?:feat|feature|fix|bugfix|hotfix|release)/\w|\b(?:feat|feature|fix|hotfix)/[\w-]+ branch\b",
    # A path in the source code, unless the sentence states a habit.
    r"^(?!(?:i|my|put|keep|use)\b).{0,200}" + _SOURCE_FOLDER,
    r"^(?!(?:i|my)\b).{0,200}\b(?:is|are|lives?|defined|in) (?:in |at )?`?\w[\w-]*/[\w/-]+" + _SOURCE_FILE,
    r"^the .{1,60} in `?\w+" + _SOURCE_FILE,
    rf"\bline \d+ (?:of|in) \S+\.\w|{_SOURCE_FILE}(?::| (?:on |at )?line )\d",
    # "The project uses", "in the billing repo,".
    rf"^(?:in )?the (?:[\w.-]+ )?{_PLACES}(?:['’]s|,| (?:uses|is|has|needs|requires|runs)\b)",
)

_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
_MOOD = r"(?:tired|hungry|sleepy|bored|sick|running late)"
_SPELL = r"(?:session|chat|conversation|task|run|answer|reply|message|one)"
_LIMITED = _any(
    r"\b(?:for (?:right )?now|for the (?:moment|time being)|this once|today only)\b",
    r"\b(?:just|only) (?:for )?(?:today|this time)\b",
    rf"\b(?:for|in|during)(?: the rest of)? this {_SPELL}\b(?! (?:and|or)\b)",
    r"\bfor the rest of (?:the|this) (?:day|week|session)\b",
    r"\bfor the next (?:couple of |\w+ )?(?:minute|hour|day|week)s?\b",
    r"\b(?:vorerst|por ahora|por enquanto|por agora|pour l['’]instant|pour le moment|per ora)\b",
    r"暂时|とりあえず",
)
_LASTING = _any(r"\b(?:from|starting|as of|since|beginning|effective|ab|a partir de|desde) (?:\w+ )?$")
_HINT_OF_A_TIME = _any(
    # Not "USA Today" or the theme "Tomorrow Night".
    r"(?:^|(?-i:(?=[a-z])))\b(?:today|tonight|tomorrow|yesterday)\b(?!['’]s date| (?-i:[A-Z][a-z]))",
    r"\b(?:right now|at the moment|temporarily|this time(?! ?zone| of| format)|remind me (?:to|at|in)|brb)\b",
    rf"\b(?:this|next) (?:morning|afternoon|evening|week(?:end)?|month|sprint|{_DAY})\b",
    rf"\b(?:until|till) (?:{_DAY}|lunch|noon|the end of|i(?:['’]m| am| get) back)\b",
    r"\b(?:halfway through|half done|is in progress|wait a sec)",
    r"\bin (?:an?|a few|\d+|five|ten) (?:minute|min|hour)s?\b",
    rf"^i(?:['’]?m| am| feel) (?:so |very |a bit |really |feeling )*{_MOOD}\W*$",
    r"\b(?:is|are) (?:currently |still )(?:down|failing|broken|running|red)\b",
    r"\b(?:is|are) (?:down|failing)\W*$",
    r"\b(?:heute|hoy|hoje|aujourd['’]hui|demain|amanhã|oggi|vandaag|сегодня|завтра)\b|今天|明天|今日",
)

# "This fix" and "option 2" mean nothing to a later session. "This repo" does.
_POINTING = _any(
    rf"\b(?:this|these|those|(?:for|in|on|with|to) (?:that|the current))\b"
    rf"(?! days\b| (?:\w+ )?(?:{_PLACES}|app|service|package|machine)\b)",
    r"\bthat(?: again)?\W*$|\boption \w\b(?!, [a-z])|\bwhile we\b",
    _NUMBERED_WORK,
)
# An order that is tied to one occasion or one thing in sight. A plural makes it general: "for the demos".
_ONE_OCCASION = _any(
    rf"\b(?:for|during|while \w+ing) (?:the|my|our|\w+['’]s)(?! (?:\w+ )?{_PLACES}\b)"
    r"(?: [\w-]+){0,4}? [\w-]*(?:[^\Ws]|ss)(?:[,;]|\W*$)",
    r"\b(?:until|till|while i)\b|\b(?:here|the \w+ one)\W*$|^(?:please )?\w+ \w+ (?:it|them)\W*$",
)
_FOR_GOOD = _any(r"\b(?:from now on|going forward)\b")
_NOW = _any(r"(?<!from )(?<!as of )\b(?:now|yet|today)\b")
# In "I prefer tabs now", "now" marks a change that lasts.
_ABOUT_ONESELF = _any(r"(?:i(?:['’]m)?|my) (?!want you|(?:\w+ )?prefer (?:not|to)\b)")
# These react to the work in hand: "I like the result", "I'd rather not touch the parser", "I'd rather wait".
# A wish that lasts has a plural or a comparison: "I'd rather have small PRs".
_REACTION = _any(
    r"^i (?:\w+ )?(?:like|love|hate) the\b",
    r"^i['’]d .*\b(?:the|it|them|here|just)\b",
    r"^i['’]d (?:rather|prefer (?:not|to))\b(?!.*(?:\w[^\Wsu]s\b|\bthan\b))",
)

# How a function works is in the code, and changes with it: `parse()`, `restoreTaskCheckpoint`.
_ABOUT_CODE = r"\w\(\)|\b[a-z]+(?:[A-Z][a-z]{2,}){2}|(?:[A-Z][a-z]{2,}){4}|\bfunction\b"

_CHAT = _any(
    r"(?:what|who|where|when|why|how|is|are|did|does)\b[^.,:\n]{0,80}\?", r"(?:nice|good|great) work\W*"
)


def unfit(text: str) -> Unfit | None:
    """Return why the text does not belong in a store, or None if it does."""
    if _is_trivial(text):
        return "trivial"
    meant = _QUOTED.sub("…", text)
    habit = re.search(_HABIT, meant)
    if not re.search(_EVERYWHERE, meant) and (
        re.search(_THIS_PROJECT, meant) or (not habit and re.search(_HINT_OF_A_PROJECT, meant))
    ):
        return "project"
    if re.search(_LIMITED, meant) and not re.search(r"(?i)\bnot (?:just|only)\b", meant):
        return "temporary"
    hint = None if habit else re.search(_HINT_OF_A_TIME, meant)
    return "temporary" if hint and not re.search(_LASTING, meant[: hint.start()][-40:]) else None


def is_passing(kind: str, claim: str) -> bool:
    """True if a fact, preference or decision belongs to the work in hand, and so should not be kept."""
    if kind == "preference":
        return is_for_the_moment(claim)
    if kind == "decision":
        return bool(re.search(_POINTING, _QUOTED.sub("…", claim)))
    return kind == "fact" and bool(re.search(_ABOUT_CODE, claim))


def is_for_the_moment(preference: str) -> bool:
    """True if a wish or an order is for one moment, task or chat. In doubt, it is."""
    meant = _QUOTED.sub("…", preference)
    is_about_oneself = re.match(r"(?i)(?:i|my) (?!want you|\w+ the \w+ one)", meant)
    is_tied = not is_about_oneself and re.search(_ONE_OCCASION, meant)
    return bool(
        re.search(_POINTING, meant)
        or (is_tied and not re.search(_FOR_GOOD, meant))
        or re.search(_LIMITED, meant)
        or (re.search(_NOW, meant) and not re.match(_ABOUT_ONESELF, meant))
        or (re.search(_REACTION, meant) and not re.search(_HABIT, meant.replace("'d prefer", "")))
    )


def _is_trivial(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+(?:'\w+)?", text.lower().replace("’", "'"))
    if len(text) < 2 or re.fullmatch(_CHAT, text):
        return True
    return set(words) <= SMALL_TALK and not (words and re.search(r"(?i)\d|^never (?!mind)", text))


_POLITE = (
    r"(?:(?:please|pls|plz|kindly|just|also|always|hey|hi|ok(?:ay)?|oh|and|so|btw|by the way)\b[\s,]+){0,4}"
)
_ASKING = _any(
    rf"{_POLITE}(?:(?:can|could|would|will) you |you (?:should|must) "
    r"|i(?: want| need|['’]d like| would like) you to )?"
    rf"{_POLITE}(?:"
    r"(?:/?remember|memori[sz]e|(?:keep|bear) in mind|(?:do not|don['’]?t|never) forget)(?![\w-])"
    r"(?:,? please\b)?(?: this(?= ?[:,—-])| (?:that|to)(?![\w-]))?"
    r"|(?:note|know|(?:make a|take) note) that\b|note to self\b|(?:note|save this|store this)(?= ?:)"
    r"|fyi\b|for (?:future reference|the record)\b|just so you know\b"
    r"|(?:bitte )?merke? dir(?: bitte)?(?= ?:)|recuerda que\b|lembr[ae](?:-[st]e)?(?: de)? que\b"
    r"|(?:souviens|rappelle)-toi que\b|ricorda(?:ti)? che\b|запомни(?:, что\b|(?= ?:))|请?记住"
    r")(?:[\s,:;!，：—–]|[.-]+(?=\s|$))*"
)
# Before these words, the verb belongs to the text: "Memorize nothing about…", "Remember The Milk is…".
_PART_OF_IT = re.compile(r"(?<=[a-z] )(?<!that )(?:(?:nothing|only|none) |The [A-Z])")
_THANKING = _any(
    r"(?<=[,.;!])\s{1,3}(?:(?:please )?remember (?:that|this|it)|please|thanks|thank you|ok(?:ay)?)[.!?]*$"
)
_ABOUT_THE_USER = _any(
    r"\b(?:i(?!\.e|/o)|im|my|me|mine|myself|ich|mein\w{0,2}|mir|mich|je|mon|moi|yo|soy|mi|eu|meu|minha|sou"
    r"|prefiero|prefiro|vivo|moro|ik|mijn|я|меня|мне|мо[йяё])\b|\bj['’]|[我私僕]"
    r"|^(?:the )?user\b|^(?:prefer|like|love|hate|dislike|live|work|speak)s\b|^allergic\b"
    r"|^(?:name|time ?zone|pronouns|role|birthday|location|favou?rite \w+) ?(?::|is\b|are\b)"
    r"|\b(?:answer|reply|respond)(?: \w+)? in\b|\b(?:answers|replies|responses|explanations)\b"
)


def stripped(instruction: str) -> str:
    """Remove "please remember that", "thanks" and the like, and leave the rest as it was typed."""
    text = instruction.strip()
    if (asking := re.match(_ASKING, text)) and not _PART_OF_IT.match(text, asking.end()):
        text = text[asking.end() :]
        if re.search(r"(?i)\b(?:can|could|would|will) you\b", asking[0]):
            text = text.removesuffix("?")
    return re.sub(_THANKING, "", text).rstrip(" ,;") if re.search(_THANKING, text) else text


def store_for(text: str) -> Store:
    return "user" if re.search(_ABOUT_THE_USER, text) else "memory"
