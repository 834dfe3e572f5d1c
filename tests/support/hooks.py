"""Play Claude Code or Codex: run the hooks in their settings, with payloads of the test's choosing.

As they do, this starts all of an event's hooks at once. hook_hosts.py runs the programs themselves.
"""

import json
import os
import shlex
import subprocess
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HOOK_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
_OWN_FIELDS = {
    "claude-code": {"transcript_path": "/nowhere/transcript.jsonl", "permission_mode": "default"},
    "codex": {"transcript_path": "/nowhere/rollout.jsonl", "model": "m", "turn_id": "turn-1"},
}


@dataclass(frozen=True)
class Replies:
    """What an event's hooks printed, in the order of the settings."""

    printed: list[str]

    @property
    def parsed(self):
        return [json.loads(line) for line in self.printed if line]

    @property
    def contexts(self):
        outputs = [reply["hookSpecificOutput"] for reply in self.parsed if "hookSpecificOutput" in reply]
        return [output["additionalContext"] for output in outputs]

    @property
    def context(self):
        return "\n".join(self.contexts)

    @property
    def messages(self):
        return [reply["systemMessage"] for reply in self.parsed if "systemMessage" in reply]


class HookHost:
    def __init__(self, name, cwd):
        self.name, self.cwd = name, cwd

    @property
    def server(self):
        """The MCP server's entry."""
        if self.name == "codex":
            return tomllib.loads((Path.home() / ".codex/config.toml").read_text())["mcp_servers"]["boundmem"]
        return json.loads((Path.home() / ".claude.json").read_bytes())["mcpServers"]["boundmem"]

    def handlers(self, event):
        groups = json.loads((Path.home() / HOOK_FILES[self.name]).read_bytes())["hooks"][event]
        return [handler for group in groups for handler in group["hooks"]]

    def fire(self, event, session="one", **fields):
        common = {"session_id": session, "cwd": str(self.cwd), "hook_event_name": event}
        payload = json.dumps(common | _OWN_FIELDS[self.name] | fields)
        # A host that was started from a desktop has none of the person's variables.
        env = {name: value for name, value in os.environ.items() if name != "BOUNDMEM_HOME"}

        def run(handler):
            options = {"cwd": self.cwd, "env": env, "capture_output": True, "encoding": "utf-8"}
            command = [handler["command"], *handler["args"]] if "args" in handler else handler["command"]
            if isinstance(command, str) and os.name == "nt":
                # cmd.exe cannot read it. tests/systems gives the command for Windows to PowerShell.
                command = shlex.split(command)
            done = subprocess.run(
                command, shell=isinstance(command, str), input=payload, timeout=120, **options
            )
            assert done.returncode == 0, done.stderr
            return done.stdout

        handlers = self.handlers(event)
        with ThreadPoolExecutor(len(handlers)) as pool:
            replies = Replies(list(pool.map(run, handlers)))
        for reply in replies.parsed:
            # Any other field could block, and Codex refuses a reply with one that it does not know.
            assert reply.keys() <= {"hookSpecificOutput", "systemMessage"}
            assert reply.get("hookSpecificOutput", {"hookEventName": event})["hookEventName"] == event
        return replies

    def start(self, session="one", source="startup"):
        return self.fire("SessionStart", session, source=source)

    def turn(self, prompt, answer, session="one"):
        replies = self.fire("UserPromptSubmit", session, prompt=prompt)
        self.fire("Stop", session, stop_hook_active=False, last_assistant_message=answer)
        return replies
