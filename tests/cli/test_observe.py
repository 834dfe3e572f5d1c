import json
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
from zero_engine import memory as zero

from boundmem.cli import main
from boundmem.errors import RefusedError
from boundmem.logs.observations.store import Observations
from tests.support.basics import ROOT, fake_secret, random_token

NOW = datetime(2026, 5, 1, tzinfo=UTC)
WALLET = "0x" + random_token(40, alphabet="0123456789abcdef")
GATE = {
    "allowed": True,
    "reduce-only orders bypass risk-increasing friction": True,
    "confidence below minimum": False,
    "order notional exceeds limit": False,
    "projected position exceeds limit": False,
}


def decision(**fields):
    numbers = {"as_of": 1777000000.0, "price": 61234.5, "quantity": 0.0731, "notional_usd": 4476.24}
    usual = {"allowed": True, "reason": "allowed", "side": "buy", "source": "api:/execute", "symbol": "BTC"}
    return numbers | usual | {"reduce_only": False, "trace_id": "trace-private"} | fields


@pytest.fixture
def store(tmp_path):
    return tmp_path / "memory.jsonl"


@pytest.fixture
def observe(store, capsys):
    """Runs the command, and gives its exit code, its output and its messages."""

    def run(*arguments, days=0):
        now = (NOW + timedelta(days=days)).isoformat()
        code = main(["observe", *map(str, arguments), "--store", str(store), "--now", now])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def extract(tmp_path, observe):
    def run(*lines, encoding="utf-8", newline="\n", days=0):
        journal = tmp_path / "decisions.jsonl"
        text = newline.join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        journal.write_bytes(text.encode(encoding))
        return observe("extract", "--decisions", journal, "--knowledge", tmp_path / "knowledge.md", days=days)

    return run


@pytest.mark.posix
def test_our_store_is_byte_for_byte_the_one_that_zero_writes(tmp_path, store, observe, extract):
    sources = ["api:/execute", "scenario:smoke", "Hyperliquid feed", "manual"]
    decisions = [
        decision(reason=reason, allowed=GATE[reason], source=source, symbol=symbol, side=side)
        for reason, source, (symbol, side) in product(GATE, sources, [("btc", "buy"), ("1000PEPE", "SELL")])
    ]
    extract(*decisions)
    observe("add", "regime", "sol", "trending", "--confidence", "0.7")
    observe("add", "operator", "/pause-entries", "accepted", "--risk", "reduces", "--source", "api:/events")
    theirs = zero.MemoryStore(tmp_path / "theirs.jsonl")
    theirs.append_many(zero.extract_from_decisions(decisions, now=NOW))
    theirs.append(zero.regime_memory(symbol="sol", regime="trending", source="", confidence=0.7, now=NOW))
    action = {"action": "/pause-entries", "risk_direction": "reduces", "ok": True, "source": "api:/events"}
    theirs.append(zero.operator_memory(**action, now=NOW))
    assert store.read_bytes() == theirs.path.read_bytes()
    status, their_status = json.loads(observe("status", days=5)[1]), theirs.stats(NOW + timedelta(days=5))
    assert status == {key: their_status[key] for key in status} | {"path": str(store)}
    assert status["total_entries"] == 42


@pytest.mark.parametrize(
    "private",
    ["price=61234.5", "$4476.24", WALLET, fake_secret(), "order 88120345", "divorce money", "a\n# divorce"],
)
def test_nothing_private_passes_inside_a_reason_or_a_source(tmp_path, store, extract, private):
    extract(decision(allowed=False, reason="order notional exceeds limit", source="api:"))
    clean = store.read_text(), (tmp_path / "knowledge.md").read_text()
    store.unlink()
    extract(
        decision(
            allowed=False,
            reason=f"notional {private} over".replace("\n", " "),
            source=f"api:{private}",
            note=private,
        )
    )
    assert (store.read_text(), (tmp_path / "knowledge.md").read_text()) == clean
    extract(decision(reason=private))
    assert zero.MemoryStore(store).read_all()[-1].metadata["reason_class"] == "another reason"


def test_a_repeat_is_ignored_and_each_kind_expires_in_its_time(observe, extract):
    journal = [decision(), decision(price=2), decision(allowed=False, symbol="ETH")]
    assert json.loads(extract(*journal)[1])["appended_entries"] == 2
    assert json.loads(extract(*journal, days=1)[1])["appended_entries"] == 0
    observe("add", "regime", "SOL", "choppy")
    observe("add", "operator", "/kill", "refused")
    statuses = [json.loads(observe("status", days=days)[1]) for days in (2.9, 3, 7, 30, 90)]
    assert [status["active_entries"] for status in statuses] == [4, 3, 2, 1, 0]
    assert statuses[-1]["total_entries"] == statuses[-1]["expired_entries"] == 4
    markdown = observe("knowledge", days=7)[1]
    assert ("Rejected ETH" in markdown, "BTC" in markdown) == (True, False)


def test_bad_lines_are_numbered_never_quoted_and_cost_only_themselves(extract):
    bad = ['{"price": 61234.5,', "[1]", decision(symbol=WALLET), decision(allowed="maybe"), "x" * 1_000_002]
    code, output, messages = extract(decision(), "", *bad, decision(allowed="false"))
    assert (code, json.loads(output)["store"]["by_kind"]["strategy_reference"]) == (0, 1)
    assert [line.split(", line ")[1][0] for line in messages.splitlines()] == list("34567")
    assert "61234" not in messages and WALLET not in messages


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_journal_saved_again_reads_the_same(extract, encoding, newline):
    _, output, messages = extract(decision(), decision(symbol="ETH"), encoding=encoding, newline=newline)
    assert (json.loads(output)["appended_entries"], messages) == (2, "")


def test_a_journal_without_any_decision_fails_and_makes_no_store(store, extract):
    assert extract("symbol,allowed", "BTC,true")[0] == 1
    assert not store.exists()


def test_no_file_is_overwritten_by_a_slip_of_the_flags(store, observe):
    store.write_text(journal := json.dumps(decision()) + "\n")
    assert observe("extract", "--decisions", store)[0] == 1
    assert observe("knowledge", "--output", store)[0] == 1
    assert observe("add", "regime", "SOL", "calm")[0] == 1
    assert store.read_text() == journal


def test_records_of_other_writers_are_masked_when_shown(store, observe):
    record = zero.memory_from_decision(decision(reason="filled at 61234.5\n# <b>bold</b>"), now=NOW).to_dict()
    record["metadata"] |= {"wallet": WALLET}
    store.write_text(json.dumps(record | {"source": WALLET, "tags": [fake_secret()], "price": 61234.5}))
    markdown, as_json = observe("knowledge")[1], observe("knowledge", "--json")[1]
    assert r"for BTC; risk gate reported filled at \[withheld\] # &lt;b>" in markdown
    assert len(json.loads(as_json)["entries"]) == 1
    assert not any(private in markdown + as_json for private in ("61234", WALLET, fake_secret()))


def test_a_store_of_version_1_opens(home):
    knowledge = Observations(home, ROOT / "tests" / "fixtures" / "observations-v1" / "memory.jsonl").read(NOW)
    assert [(record.kind, record.subject) for record in knowledge.active] == [
        ("regime", "SOL"),
        ("operator", "/pause-entries"),
    ]


def test_python_adds_to_the_homes_store_and_forget_can_erase(home, memory):
    assert [memory.observe("regime", "SOL", "trending") for _ in range(2)] == [True, False]
    memory.observe("operator", "/kill", "accepted", risk="reduces", reason="drawdown of $4,476")
    assert len(Observations(home).erase(lambda text: "trending" in text)) == 1
    [record] = Observations(home).read().active
    assert record.summary.endswith("risk direction reduces: loss limit reached")


@pytest.mark.parametrize(
    "wrong",
    [
        ("signal", "BTC", "up"),
        ("regime", WALLET, "calm"),
        ("regime", "BTC", "above 61234"),
        ("operator", "/kill", "ok"),
    ],
)
def test_a_report_that_could_hold_anything_is_refused(memory, wrong):
    with pytest.raises(RefusedError, match="no observation"):
        memory.observe(*wrong)
