// One pi session's connection to boundmem. Each request first starts whatever is not running: a bridge that
// died, or a session whose config has since been corrected. The person hears of each fault once.

import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Bridge, MAX_LAUNCHES, PATIENCE_MS, PROTOCOL, type Reply, type Tool } from "./bridge.ts";

// The process id of the pi that a person started. Whatever that pi starts inherits it.
const MAIN_AGENT = "BOUNDMEM_MAIN_PI";

export type Session = { prompt: string; check: string; tools: Tool[] };

export class Connection {
  session?: Session;
  closed = false;
  private bridge?: Bridge;
  private startedOn?: Bridge;
  private isMain = false;
  private launchesLeft = MAX_LAUNCHES;
  private told = new Set<string>();
  private onFirstStart: (session: Session) => void;

  constructor(onFirstStart: (session: Session) => void) {
    this.onFirstStart = onFirstStart;
  }

  async start(ctx: ExtensionContext): Promise<Reply> {
    if (this.bridge?.ended) this.warnOnce(ctx, this.bridge.ended);
    if (!this.bridge || (this.bridge.ended && this.launchesLeft > 0)) {
      this.bridge = new Bridge();
      this.launchesLeft--;
    }
    const bridge = this.bridge;
    if (this.startedOn === bridge) return {};
    this.isMain ||= !isSubagent(ctx);
    if (this.isMain) process.env[MAIN_AGENT] = String(process.pid);
    const request = {
      op: "start",
      v: PROTOCOL,
      host: "pi",
      session: ctx.sessionManager.getSessionId(),
      parent: forkedFrom(ctx),
      cwd: ctx.cwd,
      host_prompt: ctx.getSystemPrompt(),
      subagent: !this.isMain,
      kept: !!ctx.sessionManager.getSessionFile(),
    };
    const reply = this.reported(ctx, await bridge.ask(request, PATIENCE_MS.turn));
    if (reply.error) return reply;
    this.startedOn = bridge;
    if (!this.session) this.onFirstStart((this.session = reply.result));
    return reply;
  }

  async ask(ctx: ExtensionContext, request: object, patience = PATIENCE_MS.work): Promise<Reply> {
    const started = await this.start(ctx);
    return started.error ? started : this.reported(ctx, await this.bridge!.ask(request, patience));
  }

  /** A request that nobody waits for. */
  async post(ctx: ExtensionContext, request: object) {
    if (this.bridge?.ended) await this.start(ctx);
    if (this.startedOn) void this.startedOn.send(request).then((reply) => this.reported(ctx, reply));
  }

  /** Listed without a session, so that a command typed under a bad config can show the error. */
  async commands(): Promise<{ name: string; description: string }[]> {
    return (await this.bridge?.ask({ op: "commands" }, PATIENCE_MS.turn))?.result?.commands ?? [];
  }

  async close() {
    this.launchesLeft = 0;
    if (this.isMain) delete process.env[MAIN_AGENT];
    await this.bridge?.close();
    this.closed = true;
  }

  tell(ctx: ExtensionContext, text: string, level: "info" | "warning") {
    if (this.closed) return;
    if (ctx.hasUI) ctx.ui.notify(stripVTControlCharacters(text), level);
    else process.stderr.write(`${stripVTControlCharacters(text)}\n`);
  }

  warnOnce(ctx: ExtensionContext, text: string) {
    if (!this.told.has(text)) this.tell(ctx, `boundmem: ${text}`, "warning");
    this.told.add(text);
  }

  private reported(ctx: ExtensionContext, reply: Reply): Reply {
    for (const notice of reply.notices ?? []) this.tell(ctx, `boundmem: ${notice}`, "warning");
    if (reply.error) this.warnOnce(ctx, reply.error);
    return reply;
  }
}

/** pi has no subagents of its own. Extensions start another pi, or an unsaved session in this process. */
function isSubagent(ctx: ExtensionContext): boolean {
  const main = process.env[MAIN_AGENT];
  if (!main || ctx.mode === "tui") return false;
  return main !== String(process.pid) || !(ctx.hasUI || ctx.sessionManager.getSessionFile());
}

/** A fork has its parent's messages. A session that merely names a parent starts afresh. */
function forkedFrom({ sessionManager }: ExtensionContext): string | undefined {
  const file = sessionManager.getHeader()?.parentSession;
  if (!file || !sessionManager.getEntries().some((entry) => entry.type === "message")) return undefined;
  try {
    return JSON.parse(readFileSync(file, "utf8").split("\n", 1)[0]).id;
  } catch {
    return undefined;
  }
}
