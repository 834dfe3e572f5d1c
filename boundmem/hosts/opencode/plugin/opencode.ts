// The parts of opencode's plugin interface that we use.

export type Part = {
  id: string;
  sessionID: string;
  messageID: string;
  type: string;
  text?: string;
  synthetic?: boolean;
  metadata?: Record<string, unknown>;
};

export type Message = {
  id: string;
  sessionID: string;
  time: { completed?: number };
  summary?: unknown;
  finish?: string;
  error?: unknown;
};

type Answer<T> = Promise<{ data?: T }>;

export type Client = {
  app: { agents(): Answer<{ name: string; prompt?: string }[]> };
  session: {
    get(options: { path: { id: string } }): Answer<{ parentID?: string; directory: string }>;
    messages(options: { path: { id: string } }): Answer<{ parts: Part[] }[]>;
  };
  tui: { showToast(options: { body: { title: string; message: string; variant: string } }): Answer<boolean> };
};

/** `opencode run`, which has no screen to show a notice on. */
export const IS_HEADLESS = process.argv.includes("run");

/** `opencode run` puts quotes round each argument that has a space. The person did not type them. */
export function unquoted(text: string): string {
  const quoted = IS_HEADLESS ? process.argv.filter((argument) => argument.includes(" ")) : [];
  return quoted.reduce((rest, each) => rest.replace(`"${each.replaceAll('"', '\\"')}"`, () => each), text);
}
