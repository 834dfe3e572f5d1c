// The bridge's tools, as pi's tools. They are registered after loading, so a clash of names cannot stop pi.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { Check } from "typebox/value";
import type { Tool } from "./bridge.ts";
import type { Connection } from "./connection.ts";

export function offerTool(pi: ExtensionAPI, connection: Connection, { name, description, parameters }: Tool) {
  if (pi.getAllTools().some((tool) => tool.name === name)) return;
  const { additionalProperties: _, ...schema } = parameters;
  const standIns = (schema.required ?? []).map((key: string) => [
    key,
    schema.properties[key].enum?.[0] ?? "",
  ]);
  pi.registerTool({
    name,
    label: name,
    description,
    parameters: schema,
    executionMode: "sequential",
    // pi would reject "ADD" or a list sent as a string. The bridge accepts them, so they pass in a wrapper.
    prepareArguments: (sent) => (Check(schema, sent) ? sent : { ...Object.fromEntries(standIns), sent }),
    async execute(_id, given: any, _signal, _onUpdate, ctx) {
      const reply = await connection.ask(ctx, { op: "call", name, arguments: given.sent ?? given });
      const result = reply.result ?? { success: false, error: reply.error };
      const content = [{ type: "text" as const, text: JSON.stringify(result) }];
      const gist = [result.error ?? result.message, result.usage].filter((part) => typeof part === "string");
      return { content, details: gist.join(" · "), isError: result.success === false };
    },
    renderResult({ content: [block], details }, { expanded }, theme) {
      const whole = block?.type === "text" ? block.text : "";
      const gist = (typeof details === "string" && details) || whole.replace(/(?<=^.{300}).+/su, "…");
      return new Text(theme.fg("toolOutput", expanded ? whole : gist), 0, 0);
    },
  });
}

/** Our tools that the model can call: a subagent may lack them, and another extension may hold a name. */
export function usableTools(pi: ExtensionAPI, connection: Connection, ctx: ExtensionContext): string[] {
  const usable = (connection.session?.tools ?? []).filter(({ name, description }) => {
    const holder = pi.getAllTools().find((tool) => tool.name === name);
    if (!holder || holder.description === description) return pi.getActiveTools().includes(name);
    const other = holder.sourceInfo.path;
    connection.warnOnce(ctx, `${other} also offers a ${name} tool, so ours is off. Remove one of the two.`);
    return false;
  });
  return usable.map(({ name }) => name);
}
