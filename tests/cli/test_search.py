import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from boundmem.cli import main
from tests.support.basics import configure, run_cli
from tests.support.recall import MODEL_CACHE, model_folders, say


@pytest.fixture(autouse=True)
def said(memory):
    at = datetime(2026, 1, 5, tzinfo=UTC)
    say(memory, "The kayak is [bold]red", session="s1", speaker="Ana", at=at, ref="r1")


def test_search_prints_hits_with_date_and_speaker():
    printed = run_cli("search", "-", stdin="kayak").stdout
    assert printed == "2026-01-05 · Ana · session s1\n  The kayak is [bold]red\n"


def test_a_hit_names_its_project_and_a_session_that_can_be_shown(memory, tmp_path, capsys):
    (tmp_path / "shop").mkdir()
    say(memory, "A canoe leaks", session="01a2bff4-95b5-7810", cwd=tmp_path / "shop")
    say(memory, "Other work", session="01a2bff4-7f71-7341")
    main(["search", "canoe"])
    assert capsys.readouterr().out.splitlines()[0].endswith(" · user · shop · session 01a2bff4-9")
    assert main(["sessions", "show", "01a2bff4-9"]) == 0
    assert "A canoe leaks" in capsys.readouterr().out


def test_json_is_data_alone_also_when_the_mode_falls_back(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    done = run_cli("search", "red", "kayak", "--json", "--mode", "semantic")
    result = json.loads(done.stdout)
    assert (result["mode"], result["hits"][0]["ref"], done.returncode) == ("keyword", "r1", 0)
    assert "boundmem index download" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_no_hit_is_a_message_and_a_bad_limit_an_error(capsys):
    assert main(["search", "zebra"]) == 0
    assert tuple(capsys.readouterr()) == ("", "Nothing matches.\n")
    assert main(["search", "kayak", "--limit", "0"]) == 1


def test_project_narrows_the_search(memory, tmp_path, capsys):
    for name in ("shop", "blog"):
        (tmp_path / name).mkdir()
        say(memory, f"A canoe in the {name}", cwd=tmp_path / name)
    main(["search", "canoe", "--project", str(tmp_path / "shop"), "--json"])
    assert [hit["text"] for hit in json.loads(capsys.readouterr().out)["hits"]] == ["A canoe in the shop"]


def test_clear_deletes_only_the_index_and_rebuild_makes_it_again(home, capsys):
    assert main(["index", "rebuild"]) == main(["index", "clear"]) == 0
    assert list(home.index.iterdir()) == []
    capsys.readouterr()
    main(["index", "rebuild", "--json"])
    assert json.loads(capsys.readouterr().out)["counts"] == {"turn": 1}


def test_download_gets_the_models_by_name_and_embeds(home, monkeypatch):
    model_folders()
    monkeypatch.setenv("HF_HUB_CACHE", str(MODEL_CACHE))
    configure(home.root, recall={"mode": "deep"})
    status = json.loads(run_cli("index", "download", "--json").stdout)
    assert (status["mode"], status["embedded"], status["notices"]) == ("deep", 1, [])


def test_a_download_that_fails_is_an_error_that_names_the_model(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = run_cli("index", "download")
    assert done.returncode == 1 and "Could not download tokenizer.json of Xenova/" in done.stderr


@pytest.mark.posix
def test_a_terminal_gets_a_progress_bar(memory, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    say(memory, *(f"Filler number {number}. " * 500 for number in range(400)))
    terminal, far_end = os.openpty()
    command = [sys.executable, "-m", "boundmem", "index", "rebuild"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=far_end):
        os.close(far_end)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    assert b"Indexing turns" in shown


def test_a_turn_found_only_by_its_neighbour_is_marked(memory, capsys):
    say(memory, "The build is called quokka99", session="s2")
    say(memory, "I will keep that in mind for the next release.", role="assistant", session="s2")
    main(["search", "quokka99"])
    printed = capsys.readouterr().out.splitlines()
    marked = {
        text.strip()[:6]: "has none of the words" in head
        for head, text in zip(*[iter(printed)] * 2, strict=True)
    }
    assert marked == {"The bu": False, "I will": True}
