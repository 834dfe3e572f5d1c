// boundmem for pi. `boundmem install pi` writes this folder, and `boundmem uninstall pi` removes it.
//
// It translates pi's events for `boundmem bridge` and shows what comes back. Tools, commands and all text
// for the model come from there. Whatever the bridge does, pi goes on and the person is told why.

import {
  type ExtensionAPI,
  type ExtensionContext,
  type MessageRenderer,
  parseSkillBlock,
  VERSION,
} from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { OLDEST, PATIENCE_MS } from "./bridge.ts";
import { offerCommands } from "./commands.ts";
import { Connection } from "./connection.ts";
import { offerTool, usableTools } from "./tools.ts";

export default function (pi: ExtensionAPI) {
  const connection: Connection = new Connection(({ tools }) =>
    tools.forEach((tool) => offerTool(pi, connection, tool)),
  );
  if (VERSION.localeCompare(OLDEST, "en", { numeric: true }) < 0) {
    const warning = `pi ${VERSION} is too old, so memory is off. Update it to ${OLDEST} or newer.`;
    pi.on("session_start", (_event, ctx) => connection.warnOnce(ctx, warning));
    return;
  }
  let turnBegun = false;
  let forNextRequest = "";
  // Messages that another extension has sent in the user's role, such as a scheduled prompt.
  const scripted = new Set<string>();

  pi.registerMessageRenderer("boundmem", renderFolded);

  pi.on("input", ({ text, source }) => {
    if (source === "extension") scripted.add(text);
  });

  /** Returns the turn's recall, as a message for the transcript. `prompt` is "" if no person typed it. */
  async function beginTurn(ctx: ExtensionContext, prompt: string) {
    const { result } = await connection.ask(ctx, { op: "turn", prompt }, PATIENCE_MS.turn);
    const canSave = prompt && usableTools(pi, connection, ctx).includes("memory");
    forNextRequest = canSave ? connection.session!.check : "";
    return result?.text
      ? { customType: "boundmem", content: result.text as string, display: true }
      : undefined;
  }

  /** A queued message skips before_agent_start, and pi can store what it recalls only after the answer. */
  async function beginQueuedTurn(ctx: ExtensionContext, prompt: string) {
    const message = await beginTurn(ctx, prompt);
    if (!message) return;
    forNextRequest = `${message.content}\n${forNextRequest}`;
    pi.sendMessage(message, { triggerTurn: false });
  }

  pi.on("session_start", async (_event, ctx) => {
    await connection.start(ctx);
    usableTools(pi, connection, ctx);
    await offerCommands(pi, connection);
  });

  pi.on("before_agent_start", async (event, ctx) => {
    turnBegun = event.messageType === "user";
    const message = await beginTurn(ctx, event.messageType === "user" ? typed(event.prompt) : "");
    const [options, prompt] = [event.systemPromptOptions, connection.session?.prompt];
    if (prompt) options.sections.memory = prompt;
    if (prompt && options.forceSystemPrompt !== undefined) {
      options.forceSystemPrompt += `\n\n<memory>\n${prompt}\n</memory>`;
    }
    return { message };
  });

  /** Tool calls, what the model says between them, and summaries are read from the session's file. */
  async function captureWork(ctx: ExtensionContext) {
    const path = ctx.sessionManager.getSessionFile();
    if (path) await connection.post(ctx, { op: "transcript", path });
  }

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "user" && message.role !== "assistant") return;
    if (message.role === "assistant" && message.stopReason === "error") return;
    const blocks = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    let text = blocks.flatMap((block) => ("text" in block ? [block.text] : [])).join("\n");
    const final = message.role === "assistant" && message.stopReason !== "aborted";
    if (message.role === "assistant") {
      forNextRequest = "";
      if (final && message.content.some((block) => block.type === "toolCall")) return;
    }
    if (message.role === "assistant" || !turnBegun) await captureWork(ctx);
    const origin = message.role === "user" && scripted.delete(text) ? "script" : undefined;
    if (message.role === "user") {
      text = typed(text);
      if (!turnBegun) await beginQueuedTurn(ctx, text);
      turnBegun = false;
    }
    const at = new Date(message.timestamp);
    if (text) await connection.post(ctx, { op: "capture", role: message.role, text, at, final, origin });
  });

  // A turn may end with no answer.
  pi.on("agent_end", (_event, ctx) => captureWork(ctx));

  pi.on("session_compact", (_event, ctx) => captureWork(ctx));

  // The memory check ends the first request of a turn and is in no other, so it never piles up.
  pi.on("context", ({ messages }) => {
    if (!forNextRequest) return undefined;
    const content = [{ type: "text" as const, text: forNextRequest }];
    return { messages: [...messages, { role: "user", content, timestamp: Date.now() }] };
  });

  pi.on("before_provider_request", ({ payload }) => moveCacheMark(forNextRequest, payload));

  pi.on("session_before_compact", async (_event, ctx) => {
    await connection.ask(ctx, { op: "compact" });
  });

  pi.on("session_shutdown", () => connection.close());
}

/** Shows our message to the model as one line, which expands as a tool's output does. */
const renderFolded: MessageRenderer = ({ content }, { expanded, outputPad, keyHint }, theme) => {
  const lines = String(content).split("\n").slice(1, -1);
  const heading = lines.findIndex((line) => line.startsWith("Recalled "));
  const count = heading < 0 ? 0 : lines.slice(heading).filter((line) => line.startsWith("- ")).length;
  const title = count ? `recalled ${count} ${count === 1 ? "line" : "lines"}` : "gave the model a note";
  const rest = expanded
    ? `\n${theme.fg("dim", lines.join("\n"))}`
    : ` (${keyHint("app.tools.expand", "to expand")})`;
  return new Text(theme.fg("muted", `boundmem ${title}`) + rest, outputPad, 0);
};

/** What the person typed, without the skill that pi has pasted in. */
function typed(text: string): string {
  const skill = parseSkillBlock(text);
  return skill ? (skill.userMessage ?? "") : text;
}

/** Moves a provider's cache mark from the memory check, which no later request has, to the block before. */
function moveCacheMark(check: string, payload: any) {
  const messages: any[] = check && Array.isArray(payload?.messages) ? payload.messages : [];
  const at = messages.findLastIndex(
    ({ content }) => content?.[0]?.text === check && content[0].cache_control,
  );
  const previous = messages[at - 1];
  if (!previous?.content?.length) return undefined;
  if (typeof previous.content === "string") previous.content = [{ type: "text", text: previous.content }];
  previous.content.at(-1).cache_control = messages[at].content[0].cache_control;
  delete messages[at].content[0].cache_control;
  return payload;
}
