"""What each rule of search is worth: python -m tests.bench.recall_ablation SESSIONS QUESTIONS LOCOMO.json

Each row switches one rule off, and gives "in search" of the replay and hit@5 of LoCoMo. The switches are not
public, so unlike the other recall benchmarks this one reaches inside.
"""

from contextlib import ExitStack, nullcontext
from statistics import mean
from unittest.mock import patch

from boundmem import Memory
from boundmem.language import vocabulary
from boundmem.recall import search
from boundmem.recall.rank import query, ranking
from tests.bench.recall_data import read_conversations
from tests.bench.recall_quality import found_by, home_with
from tests.bench.recall_replay import halves, holds_answer, new_home, replay, replay_parser, searched
from tests.support.basics import configure
from tests.support.recall import model_folders

# No question of either set is a path or an error text, or has its answer in a note.
UNASKED = ("change", "failure", "saved")


def switches(mode):
    name = "WEIGHTS" if mode == "keyword" else "WEIGHTS_WITH_MEANING"
    weights = getattr(ranking, name)
    yield "nothing", nullcontext()
    for signal, weight in weights._asdict().items():
        if weight and signal not in UNASKED and (mode, signal) != ("keyword", "meaning"):
            yield signal, patch.object(ranking, name, weights._replace(**{signal: 0}))
    yield "corrections", patch.object(search, "corrections_first", lambda finder, found: found.ranked)
    yield "forms of words", patch.object(vocabulary, "FORMS", {})
    yield "lighter frame words", patch.object(query, "_FRAME_WEIGHT", 1)
    yield "neighbouring exchanges", patch.object(ranking, "EXCHANGE_REACH", {0: 1.0})


def main(sessions, questions, conversations, mode):
    with ExitStack() as homes:
        home, project = homes.enter_context(new_home())
        replay(Memory.open(home), project, sessions, ask=False)
        memory = Memory.open(
            configure(home, recall={"mode": mode, **({} if mode == "keyword" else model_folders())})
        )
        memory.search("index everything first", mode=mode)
        session = memory.session(cwd=project)
        chats = [
            (Memory.open(homes.enter_context(home_with(one["turns"], mode))), one) for one in conversations
        ]
        print("| Without | In search | LoCoMo |\n|---|---|---|")
        for name, switch in switches(mode):
            with switch:
                work = [holds_answer(searched(session, question), question) for question in questions]
                chat = [found for chat, one in chats for found in found_by(chat, one, mode)]
            print(f"| {name} | {halves(work)} | {mean(chat):.3f} |", flush=True)


if __name__ == "__main__":
    parser = replay_parser(__doc__.splitlines()[0])
    parser.add_argument("conversations", type=read_conversations)
    parser.add_argument("--mode", choices=["keyword", "semantic"], default="keyword")
    main(**vars(parser.parse_args()))
