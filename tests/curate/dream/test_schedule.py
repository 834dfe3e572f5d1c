import json
from datetime import UTC, datetime, timedelta

import pytest

from boundmem.curate.dream.health import findings
from boundmem.curate.dream.schedule import last_dream
from tests.support.dreams import add, dream

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "data",
    [
        b'{"lastDreamAt": "2026-03-01T10:00:00.000Z"}',
        b'\xef\xbb\xbf{\r\n "lastDreamAt": "2026-03-01T11:00:00+01:00", "other": 1\r\n}\r\n',
        '{"lastDreamAt": "2026-03-01T10:00:00Z"}'.encode("utf-16"),
    ],
)
def test_the_date_is_read_however_it_was_saved(folder, data):
    folder.home.root.mkdir(parents=True)
    folder.home.dream_file.write_bytes(data)
    assert last_dream(folder, NOW).at == NOW - timedelta(hours=2)


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"[]", b"{}", b"\xff", b"[" * 9999]
    + [
        json.dumps({"lastDreamAt": at}).encode()
        for at in (5, None, "soon", "2999-01-01T00:00:00Z", "0001-01-01T00:00+09:00")
    ],
    ids=range(11),
)
def test_a_damaged_or_future_date_warns_counts_as_none_and_is_rewritten(folder, data):
    add(folder, "Likes tea.")
    folder.home.dream_file.write_bytes(data)
    assert "counts as no dream" in findings(folder)[0]
    assert last_dream(folder).at is None
    dream(folder)
    assert findings(folder) == []
    assert last_dream(folder).at is not None
