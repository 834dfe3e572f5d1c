"""Finding claims in turns, by plain rules. It is pure. In doubt, a sentence is not a claim.

The person's own words give facts, preferences, decisions and procedures. The agent's give only decisions.
Tools, scripts and guests give nothing, and neither do questions, guesses, hearsay or orders for the moment.
"""

import re
from collections.abc import Iterator, Sequence

from boundmem.language.instructions import is_for_the_moment, is_passing
from boundmem.language.own_words import own_words
from boundmem.language.reading import USER, read_claim
from boundmem.language.sentences import sentences, statements
from boundmem.logs.checkpoints.log import Extract, ExtractKind
from boundmem.logs.turn import Turn, claiming_turns

MAX_STEPS = 20
_USER_CONFIDENCE, _AGENT_CONFIDENCE = 0.7, 0.5
_CLAUSE = re.compile(r"(?:,? and|,? but|,) (?=(?:the|my|our|I|we|it's|let's) )| [-–—] ")
_LEAD_IN = re.compile(
    r"(?i)^(?:[-*•] |\d+[.)] |(?:ok(?:ay)?|alright|right|so|and|but|also|oh|well|yes|yeah|yep|no|nope|good"
    r"|great|fine|hi|hey|thanks|sorry|actually|wait|oops|my bad|scratch that|i meant|nowadays|these days"
    r"|(?:now|currently)(?=,? (?:my|our) )|anyway|again|btw|by the way|fyi|heads[ -]up|in general"
    r"|for (?:the record|reference|context)|just so you know|(?:as|like) (?:i said|i mentioned|you know)"
    r"|(?:as a |quick |just a )?(?:reminder|update|correction|note)|personally|honestly|as always"
    r"|(?:please )?(?:remember|note|keep in mind|don't forget))(?: that| this(?=:))?(?:[,:!]| -)? )+"
)
_OPENER = re.compile(r"^(?:the|my|our|we|i|let|always|never|please)\b")
_THEN_A_REQUEST = re.compile(r"(?i)(?:,| [-–—]) (?:so )?(?:can|could|would|will) you .*")
_UNSURE = re.compile(
    r"(?i)\?|…|\b(?:maybe|perhaps|might|could|would|probably|possibly|apparently|supposedly|if|unless"
    r"|whether|i (?:think|guess|believe|wonder|hope|wish|doubt)|not sure|suppose|imagine|pretend|assum\w+"
    r"|for example|says?|said|claims?|told|according to|used to|kidding|right now|at the moment|temporarily"
    r"|should be|this (?:time|once)|tonight|tomorrow|until)\b"
    r"|\b(?:that|this) (?:file|line|function|test|one)\b|\boption \w\W*$|^my branch\b"
    r"|^(?:my|our) (?:old|previous|former) "
    r"|^(?:is|are|does|did|can|should|check|make sure|ensure|verify|tell|why)\b"
)
_CONDITION = re.compile(r"(?i)(?:just |only )?(?:for|in|today)\b.*:")
_FOR_NOW = re.compile(r"(?i)\b(?:for now|today|this (?:week|morning|afternoon|session|task))\b")
_CHANGED = re.compile(r"(?i)\b(?:moved|changed|switched|migrated|renamed|upgraded|as of)\b")
_PROCEDURE = re.compile(
    r"(?im)(?:^|(?<=[.!] ))(?:"
    r"(?:(?:in order )?to(?= [^\n,:?]{3,60}[,:])|(?:here(?:'s| is) |this is )?how (?:to|we|i|you)"
    r"|(?:whenever|when|every time|before) (?:we|i|you)"
    r"|(?:the |our |my )?(?:steps|procedure|process|routine|checklist|way) (?:to|for|we|i))"
    r" (?P<goal>(?!be |me\b|clarify|sum |recap|reproduce)[^\n,:?]{3,60}?)(?: (?:is|are)(?: to)?[:,]?|[:,])"
    r"|(?:(?:the|our|my) )?(?P<name>[\w -]{3,40}?) (?:procedure|process|routine|checklist|steps|workflow)"
    r"(?: (?:is|are|goes):?|:))\s+"
)
_ITEM = re.compile(r"(?m)^[ \t]*[-*•] +|(?:^|(?<=\s))\d{1,2}[.)] +")
_THEN = re.compile(
    r"(?i)[,;.]? (?:and )?(?:then|after that|finally),? |[,;.] next,? |[,;] (?:and )?| -> | → "
)


def findings_in(turns: Sequence[Turn]) -> list[Extract]:
    return [finding for turn in claiming_turns(turns) for finding in _findings(turn)]


def _findings(turn: Turn) -> Iterator[Extract]:
    is_user = turn.by_person

    def finding(kind: ExtractKind, text: str, quote: str, subject: str = "", *steps: str) -> Extract:
        return Extract(
            kind=kind,
            text=text,
            steps=steps,
            subject=turn.speaker if subject == USER and turn.speaker else subject,
            role="user" if is_user else "assistant",
            turn=turn.id,
            at=turn.at,
            evidence=quote,
            confidence=_USER_CONFIDENCE if is_user else _AGENT_CONFIDENCE,
        )

    # The agent's words are all its own, but only the end of a long answer is read.
    text = own_words(turn.text) if is_user else re.sub(r"(?s)```.*?```|\*\*", "", turn.text[-20_000:])
    if is_user and (procedure := _procedure(text)):
        goal, steps, quote = procedure
        yield finding("procedure", goal, quote, "", *steps)
        text = text.replace(quote, "")
    for sentence in statements(text):
        # "For now:" limits all that follows it.
        if _CONDITION.fullmatch(sentence) and is_for_the_moment(sentence):
            return
        said = _THEN_A_REQUEST.sub("", _LEAD_IN.sub("", sentence))
        for clause in _clauses(said):
            reading = read_claim(clause)
            if not reading or is_passing(reading.kind, clause) or is_passing(reading.kind, said):
                continue
            if reading.kind == "decision" or (is_user and _lasts(sentence)):
                yield finding(reading.kind, clause, sentence, reading.subject)


def _clauses(said: str) -> list[str]:
    """Return the sentence, or its parts if they are claims by themselves. Return [] if it is unsure."""
    if len(said) > 300 or _UNSURE.search(said):
        return []
    parts = [_LEAD_IN.sub("", part) for part in _CLAUSE.split(said)]
    chosen = parts if any(map(read_claim, parts[1:])) else [said]
    return [_OPENER.sub(lambda word: word[0].capitalize(), part).rstrip(".!;, ") + "." for part in chosen]


def _lasts(sentence: str) -> bool:
    return not _FOR_NOW.search(sentence) or bool(_CHANGED.search(sentence))


def _procedure(text: str) -> tuple[str, list[str], str] | None:
    """Return (goal, steps, quotation) for the first procedure in the text."""
    start = len(text) - len(_LEAD_IN.sub("", text))
    if not (opening := _PROCEDURE.search(text := text[start:])):
        return None
    body = text[opening.end() :]
    if _ITEM.match(body):
        body = re.split(r"\n(?!\s*(?:\d{1,2}[.)]|[-*•]) )", body)[0]
        parts = _ITEM.split(body)
    else:
        body = _first_steps(body.partition("\n")[0])
        is_ordered = re.search(r"(?i)\bthen\b|->|→", body) or (":" in opening[0] and body.count(",") > 1)
        parts = _THEN.split(body) if is_ordered else []
    bare = (re.sub(r"(?i)^(?:(?:first|then|always|you|we|i),? )+", "", part) for part in parts)
    steps = [step for part in bare if (step := part.strip(" \n.,;"))]
    is_bug_report = re.search(r"(?i)[?…]|\b(?:i get|fails|crashes|error|tried)\b", body)
    if is_bug_report or not 2 <= len(steps) <= MAX_STEPS:
        return None
    return (opening["goal"] or opening["name"]).strip(), steps, opening[0] + body


def _first_steps(line: str) -> str:
    """Return the first sentence with those that carry it on, exactly as they stand."""
    end = 0
    for sentence in sentences(line):
        if end and not re.match(r"(?i)(?:then|next|after that|finally)\b", sentence):
            break
        end = line.index(sentence, end) + len(sentence)
    return line[:end]
