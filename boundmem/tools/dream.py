"""The `dream` tool. It reads what is in force and stages a plan; nothing here can apply one."""

from typing import get_args

from boundmem.curate.dream.briefs import standing_text
from boundmem.curate.dream.planning import MAX_PROPOSALS, Live, Move, Proposal, make_plan, read_live
from boundmem.curate.dream.run import Dream
from boundmem.curate.dream.stages import keep_stage, stage_file
from boundmem.errors import RefusedError
from boundmem.store.screen import defused, without_private
from boundmem.tools.call import Arguments, Caller, Result
from boundmem.tools.listing import listing, room_for

_MOVES: tuple[Move, ...] = get_args(Move)
DEFINITION = {
    "name": "dream",
    "description": (
        "Only when the user asks for a dream. read gives SYSTEM.md and the rules. stage hands the user a "
        "plan that only they can apply. entries: ids or unique text."
    ),
    "parameters": {
        "type": "object",
        "properties": {
            "action": {"type": "string", "enum": ["read", "stage"]},
            "operations": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {
                        "action": {"type": "string", "enum": list(_MOVES)},
                        "entries": {"type": "array", "items": {"type": "string"}},
                        "content": {"type": "string"},
                        "reason": {"type": "string"},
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
        usages = {store: state.usage for store, state in live.states.items()}
        return {"success": True, **standing_text(live), "usage": usages}
    path = stage_file(caller.folder.home, caller.session or caller.author)
    try:
        plan = make_plan(live, [_proposal(item) for item in arguments.objects("operations", MAX_PROPOSALS)])
        dream = Dream(caller.folder, plan)
        dream.check()
    except RefusedError as error:
        keep_stage(path, None, defused(str(error)))
        return _refusal(live, error)
    keep_stage(path, plan)
    return {
        "success": True,
        "done": True,
        "staged": len(plan.items),
        "frees": dream.frees,
        "message": "Staged, not applied. The user applies it, when asked or by `boundmem dream run`.",
    }


def _proposal(item: Arguments) -> Proposal:
    # A stage keeps the reason, and a refusal that quotes a name.
    names = tuple(map(without_private, item.texts("entries", "ids", "id", "old_text")))
    reason = without_private(item.text("reason"))
    return Proposal(item.choice("action", _MOVES), names, item.text("content", "new_text"), reason)


def _refusal(live: Live, error: RefusedError) -> Result:
    room = room_for(live.states["memory"].cap + live.states["user"].cap)
    return {
        "success": False,
        "error": defused(f"{error} Nothing was staged. Stage the whole plan again."),
        **listing("current_entries", [entry for _, entry in live.sources], room, previews=True),
    }
