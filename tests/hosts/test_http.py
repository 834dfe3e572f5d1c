import json
import re
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest

from boundmem.logs.observations.store import Observations
from tests.support.basics import run_cli


@pytest.fixture
def ask():
    """Sends a request to a running `boundmem serve`, and gives the status, headers and body."""
    command = [sys.executable, "-m", "boundmem", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        port = int(re.search(r"http://127\.0\.0\.1:(\d+)/memory", process.stderr.readline())[1])

        def request(path="/memory", method="GET", **headers):
            connection = HTTPConnection("127.0.0.1", port, timeout=60)
            connection.request(method, path, headers=headers)
            with connection.getresponse() as response:
                return response.status, response.headers, response.read().decode()

        yield request
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]


@pytest.mark.posix
def test_it_serves_the_active_observations_live_and_nothing_else(ask, memory, home):
    assert json.loads(ask()[2])["entries"] == []
    memory.apply([{"action": "add", "target": "user", "content": "Lives in Lisbon."}])
    run_cli("observe", "add", "regime", "BTC", "trending")
    run_cli("observe", "add", "regime", "ETH", "trending", "--now", "2020-01-01T00:00:00Z")

    status, headers, body = ask()
    assert (status, headers["Content-Type"]) == (200, "application/json")
    assert [entry["subject"] for entry in json.loads(body)["entries"]] == ["BTC"]
    status, headers, markdown = ask("/memory?format=md")
    assert (status, headers.get_content_type()) == (200, "text/markdown")
    assert "regime: BTC" in markdown
    assert not any(word in body + markdown for word in ("ETH", "Lisbon", str(home.root)))
    assert ask("/memory?format=stores")[0] == 400
    assert {ask(path)[0] for path in ("/", "/memory/USER.md", "/../memory/USER.md")} == {404}

    path = Observations(home).path
    path.unlink()
    path.mkdir()
    status, _, body = ask()
    assert status == 500
    assert str(home.root) not in body


@pytest.mark.posix
def test_it_refuses_other_hosts_and_methods_and_sends_no_cors_header(ask):
    assert ask(Host="localhost:8765")[0] == 200
    assert {ask(Host=name)[0] for name in ("example.test", "localhost.example.test", "")} == {400}
    for method in ("GET", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"):
        status, headers, _ = ask(method=method, Origin="http://example.test")
        assert status == (200 if method == "GET" else 405)
        assert not [name for name in headers if name.lower().startswith("access-control")]


def test_a_port_in_use_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_cli("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "already in use. Choose another --port." in done.stderr
    assert run_cli("serve", "--port", "70000").returncode == 2
