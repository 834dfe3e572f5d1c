"""What an instruction says once the asking is taken off, and which store it belongs in."""

import re

from boundmem.store.entry import Store

_POLITE = (
    r"(?:(?:please|pls|plz|kindly|just|also|always|hey|hi|ok(?:ay)?|oh|and|so|btw|by the way)\b[\s,]+){0,4}"
)
_ASKING = re.compile(
    rf"{_POLITE}(?:(?:can|could|would|will) you |you (?:should|must) "
    r"|i(?: want| need|['’]d like| would like) you to )?"
    rf"{_POLITE}(?:"
    r"(?:/?remember|memori[sz]e|(?:keep|bear) in mind|(?:do not|don['’]?t|never) forget)(?![\w-])"
    r"(?:,? please\b)?(?: this(?= ?[:,—-])| (?:that|to)(?![\w-]))?"
    r"|(?:note|know|(?:make a|take) note) that\b|note to self\b|(?:note|save this|store this)(?= ?:)"
    r"|fyi\b|for (?:future reference|the record)\b|just so you know\b"
    r"|(?:bitte )?merke? dir(?: bitte)?(?= ?:)|recuerda que\b|lembr[ae](?:-[st]e)?(?: de)? que\b"
    r"|(?:souviens|rappelle)-toi que\b|ricorda(?:ti)? che\b|запомни(?:, что\b|(?= ?:))|请?记住"
    r")(?:[\s,:;!，：—–]|[.-]+(?=\s|$))*",
    re.IGNORECASE,
)
# What follows makes the verb a part of what is said: "Memorize nothing about…", "Remember The Milk is…".
_PART_OF_IT = re.compile(r"(?<=[a-z] )(?<!that )(?:(?:nothing|only|none) |The [A-Z])")
_THANKING = re.compile(
    r"(?<=[,.;!])\s{1,3}(?:(?:please )?remember (?:that|this|it)|please|thanks|thank you|ok(?:ay)?)[.!?]*$",
    re.IGNORECASE,
)
_ABOUT_THE_USER = re.compile(
    r"\b(?:i(?!\.e|/o)|im|my|me|mine|myself|ich|mein\w{0,2}|mir|mich|je|mon|moi|yo|soy|mi|eu|meu|minha|sou"
    r"|prefiero|prefiro|vivo|moro|ik|mijn|я|меня|мне|мо[йяё])\b|\bj['’]|[我私僕]"
    r"|^(?:the )?user\b|^(?:prefer|like|love|hate|dislike|live|work|speak)s\b|^allergic\b"
    r"|^(?:name|time ?zone|pronouns|role|birthday|location|favou?rite \w+) ?(?::|is\b|are\b)"
    r"|\b(?:answer|reply|respond)(?: \w+)? in\b|\b(?:answers|replies|responses|explanations)\b",
    re.IGNORECASE,
)


def stripped(instruction: str) -> str:
    """Without "please remember that" and its kin. The person's own words are kept."""
    text = instruction.strip()
    if (asking := _ASKING.match(text)) and not _PART_OF_IT.match(text, asking.end()):
        text = text[asking.end() :]
        if re.search(r"(?i)\b(?:can|could|would|will) you\b", asking[0]):
            text = text.removesuffix("?")
    return _THANKING.sub("", text).rstrip(" ,;") if _THANKING.search(text) else text


def store_for(text: str) -> Store:
    return "user" if _ABOUT_THE_USER.search(text) else "memory"
