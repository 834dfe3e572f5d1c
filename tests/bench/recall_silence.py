"""When per-turn recall speaks: python -m tests.bench.recall_silence LOCOMO.json [--modes keyword semantic]

Answerable prompts are questions that have evidence. Unrelated ones are the coding sets' (steering, stack
traces, other topics, new tasks), and the questions of another conversation or project.
"""

from collections import defaultdict
from statistics import mean

from boundmem import Memory
from tests.bench.recall_data import coding_projects, read_conversations
from tests.bench.recall_quality import bench_parser, home_with


def measure(turns, answerable, unrelated, mode, shares):
    with home_with(turns, mode) as root:
        memory = Memory.open(root)
        memory.search("ready", mode=mode)
        session = memory.session()
        for label, asked in answerable:
            hits = session.recall(asked["question"])
            shares[f"speaks on {label}"].append(bool(hits))
            shares[f"gives evidence for {label}"].append(any(hit.ref in asked["evidence"] for hit in hits))
        for label, prompt in unrelated:
            shares[f"is silent on {label}"].append(not session.recall(prompt))


def unrelated_prompts(coding):
    return [(f"unrelated prompts ({row['part']})", row["prompt"]) for row in coding["unrelated"]]


def main(conversations, mode):
    projects = coding_projects()
    prompts = unrelated_prompts(projects["shop"])
    shares = defaultdict(lambda: defaultdict(list))
    for conversation, other in zip(conversations, [*conversations[1:], conversations[0]], strict=True):
        answerable = [("questions", asked) for asked in conversation["questions"] if asked["evidence"]]
        foreign = [("another conversation's questions", asked["question"]) for asked in other["questions"]]
        measure(conversation["turns"], answerable, prompts + foreign, mode, shares["conversations"])
    for name, coding in projects.items():
        other = projects["game" if name == "homelab" else "homelab"]
        foreign = [("another project's questions", asked["question"]) for asked in other["questions"]]
        answerable = [(f"{asked['kind']} ({asked['part']})", asked) for asked in coding["questions"]]
        measure(
            coding["turns"], answerable, unrelated_prompts(coding) + foreign, mode, shares["coding sessions"]
        )
    for corpus, found in shares.items():
        for label, outcomes in sorted(found.items()):
            print(f"{mode}, {corpus}: {label}: {mean(outcomes):.2f} of {len(outcomes)}", flush=True)


if __name__ == "__main__":
    options = bench_parser(__doc__).parse_args()
    for mode in options.modes:
        main(read_conversations(options.data), mode)
