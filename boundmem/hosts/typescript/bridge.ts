// One `boundmem bridge` process. It answers each line with one line, in order. Nothing here throws:
// a bridge that is dead or does not answer gives a reply that says so.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";

// The installer fills this in. `oldest` is the oldest version of the host that works.
const LAUNCH = { host: "", oldest: "", command: ["boundmem", "bridge"], env: {} };

export const { host: HOST, oldest: OLDEST } = LAUNCH;
export const PROTOCOL = 1;
export const MAX_LAUNCHES = 4;
export const PATIENCE_MS = { turn: 10_000, work: 60_000, shutdown: 2_000 };
export type Reply = { result?: any; error?: string; notices?: string[] };
export type Tool = { name: string; description: string; parameters: any };

export class Bridge {
  ended?: string;
  private child: ChildProcessWithoutNullStreams;
  private waiting: ((reply: Reply) => void)[] = [];
  private overdue = 0;
  private exited: Promise<void>;

  constructor() {
    const [program, ...rest] = LAUNCH.command;
    // Its own process group, so that Ctrl+C cannot stop it before the host has closed the session.
    const detached = process.platform !== "win32";
    const env = { ...LAUNCH.env, ...process.env };
    this.child = spawn(program, rest, { env, detached, windowsHide: true });
    let [unread, errors] = ["", ""];
    this.child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop()!;
      for (const line of lines) this.receive(line);
    });
    this.child.stderr.setEncoding("utf8").on("data", (chunk) => (errors = (errors + chunk).slice(-500)));
    this.child.stdin.on("error", () => {});
    this.exited = new Promise((resolve) => {
      const end = (why: string) => {
        this.ended ??= why;
        for (const answer of this.waiting.splice(0)) answer({ error: this.ended });
        resolve();
      };
      this.child.on("error", (error) =>
        end(`Could not start (${error.message}). Run: boundmem install ${HOST}`),
      );
      this.child.on("close", (code, signal) => {
        const cause = signal || errors.trim().split("\n").pop() || `exit status ${code}`;
        end(`The bridge stopped (${cause}). If this goes on, run: boundmem doctor`);
      });
    });
  }

  private receive(line: string) {
    try {
      const reply = JSON.parse(line);
      if ("result" in reply || "error" in reply) this.waiting.shift()?.(reply);
    } catch {
      // Not a reply: Python's start-up files may print.
    }
  }

  send(request: object): Promise<Reply> {
    if (this.ended) return Promise.resolve({ error: this.ended });
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** A slow bridge may be rebuilding its index, so it is left to finish; until then nobody waits for it. */
  async ask(request: object, patience: number): Promise<Reply> {
    const error = `The bridge does not answer, so ${HOST} goes on without it. If this lasts, restart ${HOST}.`;
    if (this.overdue) return { error };
    const answer = this.send(request);
    const reply = await within(patience, answer);
    if (reply) return reply;
    this.overdue++;
    void answer.then(() => this.overdue--);
    return { error };
  }

  /** The end of its input closes the session. Work that takes longer goes on after the host has left. */
  async close() {
    this.child.stdin.end();
    await within(PATIENCE_MS.shutdown, this.exited);
    if (this.overdue) this.child.kill("SIGKILL");
    for (const pipe of [this.child.stdin, this.child.stdout, this.child.stderr]) pipe.destroy();
    this.child.unref();
  }
}

function within<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(undefined), milliseconds);
    void work.then(resolve).finally(() => clearTimeout(timer));
  });
}
