"""The `dream` tool. It reads rules and messages, and stages a plan; nothing here can apply one."""

from typing import get_args

from boundmem.curate.dream.briefs import existing_notes, standing_text
from boundmem.curate.dream.lessons import TARGETS
from boundmem.curate.dream.live import Live, read_live
from boundmem.curate.dream.log import DreamLog
from boundmem.curate.dream.messages import USUAL_PAGES, message_pages, start_of
from boundmem.curate.dream.plan import Citation, Move, Proposal
from boundmem.curate.dream.planning import MAX_PROPOSALS, make_plan
from boundmem.curate.dream.run import Dream
from boundmem.curate.dream.stages import keep_stage, stage_file
from boundmem.errors import RefusedError
from boundmem.store.screen import defused, without_private
from boundmem.tools.call import Arguments, Caller, Result
from boundmem.tools.listing import listing, room_for

_MOVES: tuple[Move, ...] = get_args(Move)
_MAX_PAGE = 10_000
DEFINITION = {
    "name": "dream",
    "description": (
        "Only when the user asks for a dream. read gives SYSTEM.md, the rules and their messages. stage "
        "hands the user a plan that only they can apply. entries: ids or unique text."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["read", "stage"]},
            "page": {"type": "integer"},
            "since": {"type": "string"},
            "operations": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {
                        "action": {"type": "string", "enum": list(_MOVES)},
                        "entries": {"type": "array", "items": {"type": "string"}},
                        "content": {"type": "string"},
                        "reason": {"type": "string"},
                        "target": {"type": "string", "enum": list(TARGETS)},
                        "name": {"type": "string"},
                        "description": {"type": "string"},
                        "evidence": {
                            "type": "array",
                            "items": {
                                "type": "object",
                                "properties": {"turn": {"type": "string"}, "quote": {"type": "string"}},
                            },
                        },
                    },
                },
            },
        },
    },
}


def run(caller: Caller, arguments: Arguments) -> Result:
    action = arguments.choice("action", ("read", "stage"), "stage" if arguments.has("operations") else "read")
    live = read_live(caller.folder)
    if action == "read":
        return _read(live, arguments)
    path = stage_file(caller.folder.home, caller.session or caller.author)
    try:
        made = make_plan(live, [_proposal(item) for item in arguments.objects("operations", MAX_PROPOSALS)])
        dream = Dream(caller.folder, made.plan)
        dream.check()
    except RefusedError as error:
        keep_stage(path, None, defused(str(error)))
        return _refusal(live, error)
    keep_stage(path, made.plan)
    dropped = [{"operation": number, "why": why} for number, why in made.dropped.items()]
    return {
        "success": True,
        "done": True,
        "staged": len(dream.items),
        "frees": dream.frees,
        **({"dropped": dropped} if dropped else {}),
        "message": "Staged, not applied. The user applies it, when asked or by `boundmem dream run`."
        + " Staging again replaces the whole plan." * bool(dropped),
    }


def _read(live: Live, arguments: Arguments) -> Result:
    folder, number, given = live.folder, arguments.integer("page", 1, _MAX_PAGE), arguments.text("since")
    pages = message_pages(folder, start_of(given) if given else DreamLog(folder).since(), number)
    page = pages[-1] if len(pages) == number else None
    result: Result = {"success": True}
    if number == 1:
        result |= standing_text(live)
        result["usage"] = {store: state.usage for store, state in live.states.items()}
        result["notes"] = existing_notes(folder, page) if page else {}
    result["sessions"] = page.sessions if page else []
    if page and page.left:
        result |= {"older_messages": page.left, "next_page": number + 1}
        if number % USUAL_PAGES == 0:
            result["message"] = "That is enough for one dream, unless the user asked for older messages."
    return result


def _proposal(item: Arguments) -> Proposal:
    def kept(*names: str) -> str:
        # A stage saves these fields, as well as any refusal that quotes them.
        return without_private(item.text(*names))

    citations = item.objects("evidence", MAX_PROPOSALS)
    return Proposal(
        item.choice("action", _MOVES),
        tuple(map(without_private, item.texts("entries", "ids", "id", "old_text"))),
        kept("content", "new_text"),
        kept("reason"),
        item.text("target", "type"),
        kept("name"),
        kept("description"),
        tuple(Citation(each.text("turn", "id"), each.text("quote", "text")) for each in citations),
    )


def _refusal(live: Live, error: RefusedError) -> Result:
    room = room_for(live.states["memory"].cap + live.states["user"].cap)
    return {
        "success": False,
        "error": defused(f"{error} Nothing was staged. Stage the whole plan again."),
        **listing("current_entries", [entry for _, entry in live.sources], room, previews=True),
    }
