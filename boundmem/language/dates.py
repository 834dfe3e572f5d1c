"""The stretch of time that a query names: "on 8 May 2023", "in June", "2026-03-01", "last week".

A date without a year is its latest occurrence that is not in the future. A week starts on Monday.
Days are ordinals (`date.toordinal`), and a turn's day is that of its own time zone.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    form: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])
} | {"sept": 9}
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_BEFORE_A_DATE = frozenset({"in", "of", "on", "during", "last", "since", "early", "mid", "late", "around"})


class Period(NamedTuple):
    first: int
    last: int
    # The positions of the words that name it.
    words: range


def find_period(words: Sequence[str], today: date) -> Period | None:
    """Return the first period that a query's lower-case words name. An exact date wins over a vague one."""
    padded = [*words, "", "", "", ""]
    for reader in (_numeric_date, _named_month, _time_ago, _last_or_this, _near_day, _year):
        for place in range(len(words)):
            try:
                if period := reader(padded, place, today):
                    return period
            except ValueError:
                continue  # such as 31 February
    return None


def _numeric_date(words: Sequence[str], place: int, today: date) -> Period | None:
    if not words[place].isdecimal():
        return None
    first, second, third = words[place : place + 3]
    if _is_year(first) and _day(second) and _day(third):
        day = date(int(first), _day(second), _day(third))
    elif _day(first) and _day(second) and _is_year(third):
        day_first = _day(second) <= 12
        month, number = (second, first) if day_first else (first, second)
        day = date(int(third), _day(month), _day(number))
    else:
        return None
    return Period(day.toordinal(), day.toordinal(), range(place, place + 3))


def _named_month(words: Sequence[str], place: int, today: date) -> Period | None:
    if not (month := _MONTHS.get(words[place])):
        return None
    start, stop = place, place + 1
    before = place - 2 if words[place - 1] == "of" else place - 1
    if day := _day(words[stop]):
        stop += 1
    elif day := _day(words[before]):
        start = before
    if _is_year(words[stop]):
        year, stop = int(words[stop]), stop + 1
    elif day or words[place - 1] in _BEFORE_A_DATE:
        year = today.year - ((month, day) > (today.month, today.day))
    else:
        return None  # "may" and "march" are verbs too, and April is a name
    if day:
        ordinal = date(year, month, day).toordinal()
        return Period(ordinal, ordinal, range(start, stop))
    return _month(year, month, range(start, stop))


def _time_ago(words: Sequence[str], place: int, today: date) -> Period | None:
    if words[place] != "ago" or not (unit := _UNIT_DAYS.get(words[place - 1].removesuffix("s"))):
        return None
    start = place - 3 if words[place - 2] == "of" else place - 2
    if not (count := _day(words[start]) or _COUNTS.get(words[start], 0)):
        return None
    slack = unit // 2 + unit * (words[start] in ("few", "couple"))
    middle = today.toordinal() - count * unit
    return Period(middle - slack, middle + slack, range(start, place + 1))


def _last_or_this(words: Sequence[str], place: int, today: date) -> Period | None:
    if words[place] not in ("last", "past", "this"):
        return None
    back, unit, span = words[place] != "this", words[place + 1], range(place, place + 2)
    now = today.toordinal()
    monday = now - today.weekday()
    if unit in ("morning", "afternoon", "evening", "night"):
        return Period(now - back, now, span)
    if words[place] == "past" and unit in _UNIT_DAYS:
        return Period(now - _UNIT_DAYS[unit], now, span)
    if unit == "week":
        # "Last week" is the week that ended, and late in a week also its first days.
        return Period(monday - 7, max(monday - 1, now - 4), span) if back else Period(monday, now, span)
    if unit == "weekend":
        return Period(monday - 2, monday - 1, span) if back else Period(monday + 5, monday + 6, span)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
        return _month(year, month + 1, span)
    return _whole_year(today.year - back, span) if unit == "year" else None


def _near_day(words: Sequence[str], place: int, today: date) -> Period | None:
    if words[place] in ("today", "yesterday"):
        day = today.toordinal() - (words[place] == "yesterday")
        return Period(day, day, range(place, place + 1))
    if words[place] in _WEEKDAYS and words[place - 1] in ("on", "last"):
        day = today.toordinal() - ((today.weekday() - _WEEKDAYS.index(words[place])) % 7 or 7)
        # The weekday stays a search word: "what is on Friday?" may ask about a plan.
        return Period(day, day, range(place - 1, place))
    return None


def _year(words: Sequence[str], place: int, today: date) -> Period | None:
    if _is_year(words[place]) and words[place - 1] in _BEFORE_A_DATE:
        return _whole_year(int(words[place]), range(place, place + 1))
    return None


def _month(year: int, month: int, words: range) -> Period:
    following = date(year + month // 12, month % 12 + 1, 1)
    return Period(date(year, month, 1).toordinal(), following.toordinal() - 1, words)


def _whole_year(year: int, words: range) -> Period:
    return Period(date(year, 1, 1).toordinal(), date(year, 12, 31).toordinal(), words)


def _is_year(word: str) -> bool:
    return len(word) == 4 and word.isdecimal() and 1970 <= int(word) < 2100


def _day(word: str) -> int:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word
    return int(digits) if len(digits) <= 2 and digits.isdecimal() and int(digits) <= 31 else 0
