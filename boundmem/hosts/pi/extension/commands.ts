// The bridge's slash commands. A command runs there; here each of its effects is carried out and answered.

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Connection } from "./connection.ts";
import { usableTools } from "./tools.ts";

type Effect =
  | { do: "show" | "warn" | "send"; text: string }
  | { do: "confirm"; title: string; text: string }
  | { do: "choose"; text: string; options: string[] }
  | { do: "wait" };

export async function offerCommands(pi: ExtensionAPI, connection: Connection) {
  let lastInLine = Promise.resolve();

  async function run(name: string, text: string, ctx: ExtensionCommandContext) {
    await connection.start(ctx);
    const tools = usableTools(pi, connection, ctx);
    let request: object = { op: "command", name, text, tools, interactive: ctx.hasUI, busy: !ctx.isIdle() };
    let leaveLine = () => {};
    try {
      while (!connection.closed) {
        const { result, error } = await connection.ask(ctx, request);
        if (error) return connection.tell(ctx, `/${name} did not finish: ${error}`, "warning");
        const effect: Effect | null = result.effect;
        let answer: boolean | string = true;
        if (!effect) return;
        if (effect.do === "wait") {
          // Commands that need the agent get it one at a time.
          const ahead = lastInLine;
          lastInLine = new Promise((resolve) => (leaveLine = resolve));
          await ahead;
          if (!connection.closed) await ctx.waitForIdle();
        } else if (effect.do === "send") answer = await converse(effect.text, ctx);
        else if (effect.do === "confirm") answer = await confirm(effect.title, effect.text, ctx);
        else if (effect.do === "choose") answer = (await ctx.ui.select(effect.text, effect.options)) ?? false;
        else connection.tell(ctx, effect.text, effect.do === "show" ? "info" : "warning");
        request = { op: "resume", run: result.run, answer };
      }
    } finally {
      leaveLine();
    }
  }

  /** The terminal's dialog cannot scroll, so a longer text goes to the transcript, which can. */
  function confirm(title: string, text: string, ctx: ExtensionCommandContext): Promise<boolean> {
    if (ctx.mode !== "tui" || !text.includes("\n")) return ctx.ui.confirm(title, text);
    connection.tell(ctx, text, "info");
    return ctx.ui.confirm(title, `${text.split("\n", 1)[0]} All of it is shown above.`);
  }

  /** Sends text, and returns whether the agent finished. With -p, `sendUserMessage` lets pi exit first. */
  async function converse(content: string, ctx: ExtensionCommandContext): Promise<boolean> {
    const before = ctx.sessionManager.getEntries().length;
    const message = { customType: "boundmem", content, display: false };
    pi.sendMessage(message, { triggerTurn: true, deliverAs: "followUp" });
    await ctx.waitForIdle();
    if (connection.closed) return false;
    const entries = ctx.sessionManager.getEntries().slice(before);
    const last = entries.flatMap((entry) => (entry.type === "message" ? [entry.message] : [])).at(-1);
    return last?.role === "assistant" && last.stopReason === "stop";
  }

  for (const { name, description } of await connection.commands()) {
    pi.registerCommand(name, { description, handler: (text, ctx) => run(name, text, ctx) });
  }
}
