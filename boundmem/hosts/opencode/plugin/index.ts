// boundmem for opencode. `boundmem install opencode` writes this folder; `uninstall` removes it.
//
// It translates opencode's hooks for `boundmem bridge`. Tools and all text for the model come from there.
// Whatever the bridge does, opencode goes on and the person is told why.

import { PATIENCE_MS, type Tool } from "./bridge.ts";
import { Connection, mark } from "./connection.ts";
import { type Client, type Message, type Part, unquoted } from "./opencode.ts";

const COMMANDS = {
  remember: "Save an instruction in long-term memory",
  dream: "Plan how to tidy memory; you apply the plan",
  "memory-review": "List what needs you in memory, or settle an item: [ID CHOICE]",
};
// opencode runs !`…` and reads @files in a command's argument, unless the template has a placeholder
// that leaves the argument out. This one stands for a word that no argument has.
const NO_ARGUMENT = "$9999999";
const TYPED_COMMAND = /^\/(remember|dream|memory-review)(?:\s+|$)(.*)/s;
const HOUSEKEEPING_AGENTS = ["title", "summary", "compaction"];

type InSession = { sessionID: string };

export async function Boundmem({ client }: { client: Client }) {
  const connection = new Connection(client);
  const listed = await connection.ask(undefined, { op: "tools" }, PATIENCE_MS.work);
  const tools: Tool[] = listed.result?.tools ?? [];
  const ourCommands = new Set<string>();
  const prompts = new Map<string, string>();
  // The text streamed so far, by message. A fork's copies are not streamed, so they are not captured.
  const written = new Map<string, string[]>();
  let agents: ReturnType<Client["app"]["agents"]> | undefined;

  function asOpencodeTool({ name, description }: Tool) {
    async function execute(given: unknown, { sessionID }: InSession) {
      const reply = await connection.ask(sessionID, { op: "call", name, arguments: given }, PATIENCE_MS.work);
      return JSON.stringify(reply.result ?? { success: false, error: reply.error });
    }
    // With no `args`, opencode leaves all checks to the bridge. "tool.definition" gives the schema.
    return { description, args: {}, execute };
  }

  /** Starts a turn. Returns what the model is told beside the message. */
  async function beginTurn(session: string, typed: string): Promise<string> {
    const [, name, argument] = TYPED_COMMAND.exec(typed) ?? [];
    const said = name ? "" : typed;
    const replies = [await connection.ask(session, { op: "turn", prompt: said })];
    if (name) replies.push(await connection.ask(session, { op: "brief", name, text: argument }));
    const text = name === "remember" ? argument : said;
    // The message may have been sent while the agent was at work.
    connection.post(session, { op: "transcript" });
    if (text) connection.post(session, { op: "capture", role: "user", text });
    return replies.flatMap(({ result }) => result?.text || []).join("\n");
  }

  function captureAnswer({ id, sessionID, time, summary, finish, error }: Message) {
    if (!time.completed) return;
    const text = written.get(id)?.join("\n");
    written.delete(id);
    if (finish === "tool-calls" && !error) return;
    // Tool calls, what the agent says between them, and summaries are read from opencode's database.
    connection.post(sessionID, { op: "transcript" });
    if (!text || summary || error) return;
    connection.post(sessionID, { op: "capture", role: "assistant", text, final: true });
  }

  /** The hook does not say which agent a request is for, but the system prompt starts with that agent's. */
  async function isHousekeeping(system: string): Promise<boolean> {
    const { data = [] } = await (agents ??= client.app.agents());
    return data.some(
      ({ name, prompt }) => HOUSEKEEPING_AGENTS.includes(name) && prompt && system.startsWith(prompt),
    );
  }

  return {
    tool: Object.fromEntries(tools.map((tool) => [tool.name, asOpencodeTool(tool)])),

    async "tool.definition"(
      { toolID }: { toolID: string },
      output: { description: string; jsonSchema: unknown },
    ) {
      const ours = tools.find((tool) => tool.name === toolID && tool.description === output.description);
      if (ours) output.jsonSchema = ours.parameters;
    },

    async config(config: { command?: Record<string, object> }) {
      for (const [name, description] of Object.entries(COMMANDS)) {
        if (config.command?.[name]) continue;
        (config.command ??= {})[name] = { description, template: `/${name} ${NO_ARGUMENT}`, subtask: false };
        ourCommands.add(name);
      }
    },

    async "command.execute.before"(
      input: { command: string; arguments: string },
      { parts }: { parts: Part[] },
    ) {
      if (ourCommands.has(input.command)) parts[0].text = `/${input.command} ${input.arguments}`.trim();
    },

    async "chat.message"({ sessionID }: InSession, { parts }: { parts: Part[] }) {
      // Synthetic parts are opencode's own: attached files, and reports of background tasks.
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await beginTurn(sessionID, unquoted(typed.map((part) => part.text).join("\n")));
      typed.forEach(mark);
      const last = parts.at(-1);
      if (!text || !last) return;
      parts.push({
        id: `${last.id}m`,
        sessionID,
        messageID: last.messageID,
        type: "text",
        text,
        synthetic: true,
      });
    },

    async "experimental.chat.system.transform"(
      { sessionID }: Partial<InSession>,
      { system }: { system: string[] },
    ) {
      if (!sessionID || (await isHousekeeping(system[0]))) return;
      if (!prompts.has(sessionID)) {
        const { result } = await connection.ask(sessionID, { op: "prompt" });
        if (!result) return;
        prompts.set(sessionID, `${result.prompt}\n${result.check}`.trim());
      }
      // Some providers take only one system message.
      system[system.length - 1] += `\n\n${prompts.get(sessionID)}`;
    },

    async "experimental.text.complete"({ messageID }: { messageID: string }, { text }: { text: string }) {
      written.set(messageID, [...(written.get(messageID) ?? []), text]);
    },

    async "experimental.session.compacting"({ sessionID }: InSession) {
      await connection.ask(sessionID, { op: "compact" }, PATIENCE_MS.work);
    },

    async event({ event }: { event: { type: string; properties: { info: Message } } }) {
      if (event.type === "message.updated") captureAnswer(event.properties.info);
    },

    dispose: () => connection.close(),
  };
}
