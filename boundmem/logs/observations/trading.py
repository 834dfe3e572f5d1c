"""ZERO's trading profile: from a line of its decision journal, or a report, to an observation.

Only an allow-list passes: the symbol, the gate's result, the reduce-only flag, and a class for the reason
and for the source. A class is one of the fixed phrases below. The journal's own words are never kept, not
even hashed: a short number could be guessed from a hash. Summaries keep ZERO's wording, since ids hash them.
"""

import re
from datetime import UTC, datetime
from typing import Any

from boundmem.errors import RefusedError
from boundmem.logs.observations.record import Observation, is_symbol, observation
from boundmem.store.screen import objection

# The first class whose pattern is found wins. The reasons of ZERO's own risk gate are their own classes.
_REASON_CLASSES = {
    "reduce-only orders bypass risk-increasing friction": r"reduce.only.{0,40}bypass",
    "confidence below minimum": r"confidence.{0,80}(?:below|under|low|<)|low confidence",
    "projected position exceeds limit": r"(?:position|exposure).{0,80}(?:exceed|above|over|limit|too large)",
    "order notional exceeds limit": r"(?:notional|size|quantity).{0,80}(?:exceed|above|over|limit|too large)",
    "loss limit reached": r"drawdown|loss.{0,20}limit|(?:daily|max).loss",
    "trading halted": r"kill.?switch|\bhalt|\bpaused|circuit.?breaker",
    "rate limit reached": r"rate.?limit|too many|throttl|cool.?down",
    "insufficient funds": r"insufficient.(?:funds|margin|balance|collateral)",
    "market data unusable": r"\bstale\b|no quote|market data|quote.{0,20}(?:missing|unavail)",
    "market conditions unsuitable": r"spread|slippage|liquidity|volatil",
    "duplicate order": r"duplicate",
    "not authorised": r"unauthori[sz]ed|not (?:allowed|permitted|authori[sz]ed)|forbidden",
    "allowed": r"^(?:allowed|accepted|approved|ok)\b",
}
_REASONS = {name: re.compile(pattern) for name, pattern in _REASON_CLASSES.items()}
_SOURCE_PREFIXES = {"scenario:": "fixture-scenario", "api:": "paper-api"}
_SIDES = ("buy", "sell", "long", "short")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_LABEL = re.compile(r"/?[A-Za-z]+(?:[ _/-][A-Za-z]+){0,3}")
_LABEL_CHARS = 31
RISKS = ("reduces", "increases", "neutral")


def from_decision(decision: dict[str, Any], now: datetime) -> Observation:
    """Make an observation of a decision. A bad one raises ValueError, which quotes none of its text."""
    allowed = _flag("allowed", decision.get("allowed"))
    reduce_only = _flag("reduce_only", decision.get("reduce_only") or False)
    symbol = _symbol(decision.get("symbol") or decision.get("coin"))
    reason, source = _reason_class(decision.get("reason")), _source_class(decision.get("source"))
    side = str(decision.get("side")).strip().lower()
    facts = {"allowed": allowed, "reduce_only": reduce_only}
    return observation(
        "signal" if allowed else "strategy_reference",
        symbol,
        f"Accepted paper decision for {symbol}; risk gate reported {reason}."
        if allowed
        else f"Rejected {symbol} by risk gate: {reason}.",
        evidence={
            **facts,
            "symbol": symbol,
            "side": side if side in _SIDES else "unknown",
            "reason": reason,
            "source": source,
        },
        source=source,
        confidence=0.8 if allowed else 0.9,
        tags=("paper", "risk", "accepted" if allowed else "rejected"),
        metadata={
            "allowed": allowed,
            "reason_class": reason,
            "reduce_only": reduce_only,
            "source_class": source,
        },
        now=now,
    )


def reported(
    kind: str,
    subject: str,
    state: str,
    *,
    risk: str | None = None,
    reason: str | None = None,
    source: str = "",
    confidence: float | None = None,
    now: datetime | None = None,
) -> Observation:
    """Make an observation of a symbol's regime, or of an operator's action and its outcome."""
    now, source = now or datetime.now(UTC), _source_class(source)
    try:
        if confidence is not None and not (isinstance(confidence, int | float) and 0 <= confidence <= 1):
            raise ValueError("the confidence must be a number from 0 to 1")
        if kind == "operator":
            action, sure = _label("action", subject), 0.85 if confidence is None else confidence
            return _operator(action, state, risk or "neutral", reason, source, sure, now)
        if kind != "regime":
            raise ValueError('the kind must be "regime" or "operator"; the others come from a journal')
        if risk or reason:
            raise ValueError("only an operator's action has a risk or a reason")
        sure = 1.0 if confidence is None else confidence
        return _regime(_symbol(subject), _label("regime", state), source, sure, now)
    except ValueError as error:
        raise RefusedError(f"This is no observation: {error}. Nothing was changed.") from None


def _regime(symbol: str, regime: str, source: str, confidence: float, now: datetime) -> Observation:
    return observation(
        "regime",
        symbol,
        f"{symbol} regime classified as {regime}.",
        evidence={"symbol": symbol, "regime": regime, "source": source},
        source=source,
        confidence=confidence,
        tags=("regime",),
        metadata={"regime": regime, "source_class": source},
        now=now,
    )


def _operator(
    action: str, outcome: str, risk: str, reason: str | None, source: str, confidence: float, now: datetime
) -> Observation:
    if outcome not in ("accepted", "refused"):
        raise ValueError('the outcome must be "accepted" or "refused"')
    if risk not in RISKS:
        raise ValueError(f"the risk must be one of {', '.join(RISKS)}")
    ok, reason = outcome == "accepted", _reason_class(reason) if reason else None
    return observation(
        "operator",
        action,
        f"Operator action {action} was {outcome}; risk direction {risk}" + (f": {reason}" if reason else "."),
        evidence={"action": action, "risk_direction": risk, "ok": ok, "reason": reason, "source": source},
        source=source,
        confidence=confidence,
        tags=("operator", "risk-direction"),
        metadata={"ok": ok, "risk_direction": risk, "source_class": source},
        now=now,
    )


def _flag(field: str, value: object) -> bool:
    if (flag := _FLAGS.get(str(value).strip().lower())) is None:
        raise ValueError(f'"{field}" must be true or false')
    return flag


def _symbol(value: object) -> str:
    if not isinstance(value, str) or not is_symbol(symbol := value[:100].strip().upper()):
        raise ValueError('"symbol" must be a ticker, such as BTC or ETH-USD')
    return symbol


def _label(field: str, value: str) -> str:
    is_short_text = isinstance(value, str) and len(value) <= _LABEL_CHARS
    if not is_short_text or not _LABEL.fullmatch(value) or objection(value):
        raise ValueError(
            f"the {field} must be up to four words and {_LABEL_CHARS} characters, with no digits"
        )
    return value


def _reason_class(reason: object) -> str:
    if not (text := str(reason or "")[:500].strip().lower()):
        return "no reason recorded"
    return next((name for name, pattern in _REASONS.items() if pattern.search(text)), "another reason")


def _source_class(source: object) -> str:
    text = str(source)
    if "hyperliquid" in text.lower():
        return "live-readonly-market-data"
    return next((name for start, name in _SOURCE_PREFIXES.items() if text.startswith(start)), "local-runtime")
