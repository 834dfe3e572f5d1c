// One bridge for all sessions of a project. Each request names its session, so a bridge that died is
// simply replaced. The person hears of each fault once.

import { Bridge, HOST, MAX_LAUNCHES, PATIENCE_MS, PROTOCOL, type Reply } from "./bridge.ts";
import { type Client, IS_HEADLESS, type Part } from "./opencode.ts";

export class Connection {
  private bridge = new Bridge();
  private launchesLeft = MAX_LAUNCHES - 1;
  private sessions = new Map<string, object>();
  private told = new Set<string>();
  private client: Client;

  constructor(client: Client) {
    this.client = client;
  }

  async ask(session: string | undefined, request: object, patience = PATIENCE_MS.turn): Promise<Reply> {
    if (session && !this.sessions.has(session)) this.sessions.set(session, await this.describe(session));
    const within = session && this.sessions.get(session);
    return this.reported(await this.running().ask({ ...request, in: within }, patience));
  }

  /** A request that nobody waits for. It is written at once, as opencode may be about to exit. */
  post(session: string, request: object) {
    const within = this.sessions.get(session);
    if (!within) return;
    const answer = this.running().send({ ...request, in: within });
    void answer.then((reply) => this.reported(reply));
  }

  close(): Promise<void> {
    this.launchesLeft = 0;
    return this.bridge.close();
  }

  private running(): Bridge {
    if (this.bridge.ended && this.launchesLeft-- > 0) this.bridge = new Bridge();
    return this.bridge;
  }

  private async describe(id: string): Promise<object> {
    const { data } = await this.client.session.get({ path: { id } });
    const parent = data?.parentID ?? (await this.forkedFrom(id));
    const subagent = !!data?.parentID;
    const origin = IS_HEADLESS && !subagent ? "script" : undefined;
    return { v: PROTOCOL, host: HOST, session: id, parent, cwd: data?.directory, subagent, origin };
  }

  /** opencode does not record where a fork came from, but it copies the parts that `mark` has marked. */
  private async forkedFrom(id: string): Promise<unknown> {
    const { data = [] } = await this.client.session.messages({ path: { id } });
    const marks = data.flatMap(({ parts }) => parts.map((part) => part.metadata?.boundmem));
    return marks.findLast((session) => session && session !== id);
  }

  private reported(reply: Reply): Reply {
    for (const text of [...(reply.notices ?? []), ...(reply.error ? [reply.error] : [])]) {
      if (!this.told.has(text)) this.tell(text);
      this.told.add(text);
    }
    return reply;
  }

  private tell(message: string) {
    if (IS_HEADLESS) return void process.stderr.write(`boundmem: ${message}\n`);
    this.client.tui.showToast({ body: { title: "boundmem", message, variant: "warning" } }).catch(() => {});
  }
}

export function mark(part: Part) {
  part.metadata = { ...part.metadata, boundmem: part.sessionID };
}
