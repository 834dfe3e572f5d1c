"""How often plain-rule `remember` agrees with model-labelled cases: `python -m tests.bench.remember [SET]`.

The rules were adjusted to the set `tuned`, and never to `unseen`.
"""

import sys
from collections import Counter

from boundmem.curate.remember.verdict import judge_by_rules
from boundmem.language.instructions import stripped
from boundmem.store.entry import Entry
from boundmem.store.snapshot import StoreState
from tests.support.basics import cases


def judged(case):
    """The outcome and the store."""
    before = case.get("before", {})
    states = {store: StoreState(store, 8800, tuple(map(Entry, texts))) for store, texts in before.items()}
    verdict = judge_by_rules(stripped(case["text"]), None, states)
    outcomes = {"new": "saved", "duplicate": "duplicate", "conflict": "conflict"}
    return outcomes.get(verdict.kind, "refused"), verdict.target


def main(name="unseen"):
    right, total, confusions = Counter(), Counter(), Counter()
    for case in cases(f"remember_{name}"):
        outcome, target = judged(case)
        total[case["outcome"]] += 1
        if outcome == case["outcome"] and target == case.get("target", target):
            right[outcome] += 1
        else:
            confusions[f"{case['outcome']} taken for {outcome}"] += 1
            print(f"{case['outcome']} -> {outcome} ({target}): {case['text']!r} {case.get('before', '')}")
    print(f"\n{right.total()} of {total.total()} agree")
    for outcome, count in total.items():
        print(f"  {outcome}: {right[outcome]} of {count}")
    for confusion, count in confusions.most_common():
        print(f"  {confusion}: {count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
