"""Plans made outside a host: by the configured model, or by plain rules.

The model is asked once for each page of messages, and only its first reply may tidy the stores.

Plain rules merge entries that say the same, and promote always/never instructions while RULES.md has
room. They cannot tell which of two instructions that disagree is right: they point those out, and promote
neither of two that deny each other.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from boundmem.config import ModelConfig
from boundmem.curate.dream.briefs import all_entries, existing_notes, standing_text
from boundmem.curate.dream.live import Live
from boundmem.curate.dream.messages import MessagePage
from boundmem.curate.dream.plan import DreamPlan, Proposal, rehearse
from boundmem.curate.dream.planning import MAX_PROPOSALS, make_plan
from boundmem.curate.dream.schedule import SOURCES
from boundmem.curate.prompts import as_data, may_reword, prompt_text
from boundmem.errors import RefusedError
from boundmem.language.compare import compare, repeats
from boundmem.language.gist import gist
from boundmem.language.instructions import unfit
from boundmem.store.entry import Entry, distinct, size
from boundmem.store.screen import defused, objection, preview

_INVARIANT = re.compile(
    r"(?:[-*] )?(?:(?:rule|important|note): )?(?:(?:when|before|after|if|in|for|on) [^,.\n]{1,60}, )?"
    r"(?:please |(?:you|the (?:agent|assistant)) (?:must|should) |(?:the )?(?:user wants|i want) you to )?"
    r"(?:always|never|(?:do not|don['’]t) ever) "
    # "Never used Rust" and "Always tired by noon" describe someone; they instruct no one.
    r"(?!(?:\w+[^e\W]ed|\w+[^siu\W]s|been|had|has|was|got|ate|seen|heard|met|mind|late|busy|happy|on)\b)\w",
    re.IGNORECASE,
)
_LONGEST_RULE = 500
_REMARKS_AT_MOST = 5


@dataclass(frozen=True)
class _Reply:
    operations: tuple[Proposal, ...]


def plan_by_model(
    live: Live, model: ModelConfig, pages: Sequence[MessagePage], tell: Callable[[str], None]
) -> DreamPlan:
    from boundmem.curate.model import UnusableReplyError, ask

    instructions = prompt_text("dream/task") + "\n\n" + prompt_text("dream/by_endpoint")
    standing = standing_text(live) | {store: all_entries(live.states[store]) for store in SOURCES}
    shown = [{"notes": existing_notes(live.folder, page), "sessions": page.sessions} for page in pages]
    proposals: list[Proposal] = []
    for number, page in enumerate(shown or [{}], 1):
        if len(pages) > 1:
            tell(f"Asking {model.name} about page {number} of {len(pages)} of your messages.")
        earlier = [preview(one.content, 200) for one in proposals if one.content and one.is_lesson]
        data = standing | page | ({"proposed": earlier} if number > 1 else {})
        reply = ask(model, instructions, as_data(data), _Reply)
        proposals += [one for one in reply.operations if number == 1 or one.is_lesson]
    extra = len(proposals) - MAX_PROPOSALS
    remarks = [f"{extra} further proposals are left out."] if extra > 0 else []
    if pages and pages[-1].left:
        remarks.append(
            f"The model read your messages back to {pages[-1].oldest.astimezone():%Y-%m-%d}, and not the "
            f"{pages[-1].left:,} before. For those too: boundmem dream run --since DATE"
        )
    try:
        plan = make_plan(live, proposals[:MAX_PROPOSALS], remarks).plan
        rehearse(live.folder, plan).check()
        for one in proposals:
            if one.content and one.action in ("promote", "merge"):
                old = " ".join(entry.text for name in one.entries or () for _, entry in live.find(name))
                if not may_reword(one.content, old):
                    raise RefusedError("a new wording has nothing to do with its entries")
    except RefusedError as error:
        raise UnusableReplyError(model, f"gave a plan that cannot be used ({error})") from None
    return plan


def plan_by_rules(live: Live) -> DreamPlan:
    # Of two that say the same, the profile's entry stays.
    entries = distinct([*live.states["user"].entries, *live.states["memory"].entries])
    groups = _same_meaning([entry for entry in entries if not objection(entry.text)])
    rules, proposals, remarks = list(live.rules), [], []
    twice = set(live.states["user"].entries) & set(live.states["memory"].entries)
    everything = [*live.rules, *(group[0] for group in groups)]
    for group in groups:
        kept, ids = group[0], tuple(entry.id for entry in group)
        if any(repeats(kept.text, rule.text) for rule in live.rules if not objection(rule.text)):
            proposals.append(Proposal("archive", ids, reason="a rule says it"))
            continue
        invariant = _is_invariant(kept.text)
        if invariant and size([*rules, kept]) > live.states["rules"].cap:
            remarks.append(f"RULES.md has no room for {_quoted(kept.text)}.")
        elif invariant and len(proposals) < MAX_PROPOSALS:
            rivals = [rival for other in everything if (rival := compare(kept.text, other.text).sentence)]
            remarks += [f"{_quoted(kept.text)} may disagree with {_quoted(rival)}." for rival in rivals[:1]]
            if all(gist(rival).negated == gist(kept.text).negated for rival in rivals):
                rules.append(kept)
                proposals.append(Proposal("promote", ids, kept.text))
                continue
        if len(group) > 1 or kept in twice:
            proposals.append(Proposal("merge", ids, kept.text))
    if len(remarks) > _REMARKS_AT_MOST:
        remarks[_REMARKS_AT_MOST:] = [f"And {len(remarks) - _REMARKS_AT_MOST} more like these."]
    return make_plan(live, proposals[:MAX_PROPOSALS], remarks).plan


def _quoted(text: str) -> str:
    return f'"{preview(defused(text), 60)}"'


def _same_meaning(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Group the entries that say the same. Each group's first entry covers all of the others."""
    groups: list[list[Entry]] = []
    for entry in entries:
        for group in groups:
            if repeats(entry.text, group[0].text):
                covers = repeats(group[0].text, entry.text)
                # Of two wordings, the one that can become a rule is kept.
                leads = covers and _is_invariant(entry.text) and not _is_invariant(group[0].text)
                group.insert(0 if leads else len(group), entry)
                break
            if repeats(group[0].text, entry.text):
                group.insert(0, entry)
                break
        else:
            groups.append([entry])
    return groups


def _is_invariant(text: str) -> bool:
    return len(text) <= _LONGEST_RULE and bool(_INVARIANT.match(text)) and not unfit(text)
