"""How long `boundmem mcp` takes from its start to its list of tools, beside importing the MCP SDK alone.

python -m tests.bench.mcp_start [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from boundmem import Memory

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
OPENING = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]
# It ends at once, so that the interpreter's clean-up is not counted against it.
PEER = "import mcp.server.lowlevel, os; os._exit(0)"


def peer():
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", PEER], check=True)
    return time.perf_counter() - started


def server(home, *flags):
    command = [sys.executable, "-P", "-m", "boundmem", "mcp", *flags]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": home}
    started = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | {"BOUNDMEM_HOME": home}, **options) as process:
        for message in OPENING:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline()) if "id" in message else None
        took = time.perf_counter() - started
        process.stdin.close()
    assert len(reply["result"]["tools"]) == 5
    return took


def main(rounds=9):
    with tempfile.TemporaryDirectory() as home:
        os.environ["PI_CODING_AGENT_DIR"] = home
        Memory.open(home).apply(
            [{"action": "add", "content": f"Fact {n}. " + "word " * 35} for n in range(44)]
        )
        times = [(peer(), server(home, "--no-snapshot"), server(home)) for _ in range(rounds)]
    print(f"import mcp.server.lowlevel: {statistics.median(row[0] for row in times):.2f} s")
    for column, name in enumerate(["boundmem mcp --no-snapshot", "boundmem mcp"], 1):
        print(f"{name}: {statistics.median(row[column] / row[0] for row in times):.2f} times that")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
