"""Each reader on what real releases wrote: commands, edits, a resume, a compaction, a subagent and a fork."""

import pytest

from boundmem.hosts import HOSTS
from boundmem.hosts.transcripts import has_history, reader
from boundmem.logs.project import project_id
from tests.support.transcripts import RECORDED, imported, logged, recorded, story

SUMMARY = "summary: SUMMARY: the cart badge was fixed"
# Each line starts a line of the story, after the exchange that all releases share.
RELEASES = {
    "pi-1.10": ("bash", "write", "person", [
        "edit /srv/shop/cart.py", "assistant: The badge", "user: And the footer?", "assistant: The footer",
        SUMMARY, "user: Try it in blue", "assistant: It is blue",
    ]),
    "claude-code-2.1": ("Bash", "Write", "script", [
        "Read /srv/shop/cart.py", "Bash true", "Edit /srv/shop/cart.py", "assistant: The badge",
        "user: And the footer?", "Agent Check footer", "assistant: The footer", SUMMARY,
        "user: /ship the badge", "assistant: Shipped.", "user: Try it in blue", "assistant: It is blue",
    ]),
    "claude-code-2.0": ("Bash", "Write", "person", [
        "Read /srv/shop/cart.py", "Bash true", "Edit /srv/shop/cart.py", "assistant: The badge",
        "user: And the footer?", "Agent Check footer FAILED", "Bash echo sub", "assistant: Sub report",
        SUMMARY, "user: /ship the badge", "assistant: Shipped.", "user: Try it in blue",
        "assistant: It is blue",
    ]),
    "codex-0.177": ("exec_command", "apply_patch", "script", [
        "exec text(await tools.apply_patch", "assistant: The badge", "user: And the footer?",
        "assistant: The footer", "summary: Shipped.", "user: Ship it", "assistant: ", "user: Try it in blue",
        "assistant: It is blue", "user: Direct tools", "exec_command echo attic",
        "exec_command ls /no/such/dir FAILED", "apply_patch b.py FAILED", "assistant: Done", "user: Delegate",
        "spawn_agent Look at the footer", "exec_command sleep 2", "assistant: Fine.",
    ]),
    "codex-0.145": ("exec_command", "apply_patch", "script", [
        "exec text(await tools.apply_patch", "assistant: The badge", "user: And the footer?",
        "assistant: The footer", "summary: Shipped.", "user: Ship it", "assistant: ", "user: Direct tools",
        "exec_command echo attic", "exec_command ls /no/such/dir FAILED", "shell_command ls", "shell ls",
        "exec_command sleep 1", "apply_patch /srv/shop/b.py", "assistant: Done", "user: Delegate",
        "spawn_agent Look at the footer", "exec_command sleep 2", "assistant: Fine.",
    ]),
    "codex-0.98": ("exec_command", "apply_patch", "script", [
        "apply_patch no.py FAILED", "assistant: The badge", "user: And the footer?", "assistant: The footer",
        SUMMARY, "user: Ship it", "assistant: Shipped.", "user: Direct tools", "exec_command echo attic",
        "exec_command ls /no/such/dir FAILED", "shell_command ls /no/such/dir FAILED",
        "shell ls /no/such/dir FAILED", "exec_command sleep 1", "apply_patch b.py", "assistant: Done",
        "user: Delegate", "spawn_agent", "exec_command sleep 2", "exec_command sleep 2", "assistant: Fine.",
    ]),
    "hermes-0.19": ("terminal", "write_file", "person", [
        "patch /srv/shop/cart.py", "read_file nope.py FAILED", "assistant: The badge",
        "user: And the footer?", "delegate_task Look at the footer", "assistant: Fine.", "user: Ship it",
        "terminal echo ship", "summary: ## Historical", "terminal echo ship2", "summary: ## Historical",
        "assistant: Shipped.",
    ]),
    "opencode-1.19": ("bash", "write", "script", [
        "edit /srv/shop/cart.py", "read nope.py FAILED", "task Footer", "assistant: The badge",
        "user: And the footer?", "assistant: The footer", SUMMARY, "assistant: ", "user: Try it in blue",
        "assistant: It is blue",
    ]),
    "opencode-1.1": ("bash", "write", "person", [
        "edit /srv/shop/cart.py", "read nope.py FAILED", "task Footer", "assistant: The badge",
        "user: And the footer?", "assistant: The footer", SUMMARY, "assistant: ",
    ]),
    "gemini-0.72": ("run_shell_command", "write_file", "person", [
        "replace /srv/shop/cart.py", "read_file nope.py FAILED", "assistant: The badge",
        "user: And the footer? @cart.py", "invoke_agent Look at the footer", "assistant: ", "user: Ship it",
        "run_shell_command echo ship", SUMMARY, "assistant: Shipped.",
    ]),
    "gemini-0.21": ("run_shell_command", "write_file", "person", [
        "replace /srv/shop/cart.py", "read_file nope.py FAILED", "assistant: The badge",
        "user: And the footer? @cart.py", "invoke_agent", "complete_task", "assistant: The footer",
        "user: Ship it", "run_shell_command echo ship", "assistant: Shipped.",
    ]),
}  # fmt: skip


@pytest.mark.posix
@pytest.mark.parametrize("release", sorted(path.name for path in RECORDED.iterdir()))
def test_the_work_is_imported_in_order_and_once(folder, tmp_path, release):
    host, source = release.rpartition("-")[0], recorded(release, tmp_path / "source")
    shell, editor, origin, rest = RELEASES[release]
    before = {file: file.read_bytes() for file in source.rglob("*") if file.is_file()}
    assert imported(host, folder, source).problems == ()

    told, turns = story(folder), logged(folder)
    assert told[:4] == [
        "user: Fix the cart badge",
        "assistant: Let me look.",
        f"{shell} echo attic",
        f"{shell} ls /no/such/dir FAILED",
    ]
    assert told[4] in (f"{editor} /srv/shop/cart.py", f"{editor} cart.py")
    assert [line[: len(start)] for line, start in zip(told[5:], rest, strict=True)] == rest
    assert (turns[0].origin, turns[2].text) == (origin, "attic")
    assert "No such file or directory" in turns[3].text
    project = project_id(folder.home, folder.directory, "/srv/shop")
    assert {(turn.host, turn.project) for turn in turns} == {(host, project)}
    assert not [turn for turn in turns if turn.role == "summary" and "continu" in turn.text.lower()]

    assert imported(host, folder, source).new == 0
    assert {file: file.read_bytes() for file in source.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("host", HOSTS)
def test_history_is_found_where_the_host_keeps_it(host):
    assert not has_history(host)
    usual = reader(host).default_path()
    release = min(name for name in RELEASES if name.rpartition("-")[0] == host)
    recorded(release, usual.parent if usual.suffix == ".db" else usual)
    assert has_history(host)
