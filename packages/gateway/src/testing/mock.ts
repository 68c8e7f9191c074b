import { z } from "zod";

export const messageSchema = z.looseObject({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().default(""),
  params: z
    .looseObject({
      name: z.string().default(""),
      cursor: z.string().default("0"),
      arguments: z.record(z.string(), z.unknown()).default({}),
    })
    .prefault({}),
});

export type Message = z.output<typeof messageSchema>;

/** What differs between the transports of a mock. */
export interface Wire {
  send(message: object): void;
  /** Goes away without an answer. */
  drop(): void;
}

export interface Mock {
  /** What `tools/list` gives. A tool with no behaviour of its own answers with its name and arguments. */
  readonly tools: unknown[];
  /** The name of each tool called and the method of each notification, in order. */
  readonly received: string[];
  handle(message: Message, wire: Wire): void;
}

const PAGE_SIZE = 7;

export const mockTool = (name: string, rest: object = {}): object => ({
  name,
  inputSchema: { type: "object" },
  ...rest,
});
export const readOnly = { annotations: { readOnlyHint: true } };

const text = (value: unknown): object => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

/** A server of the `initialize` protocol, written by hand so that it can misbehave. */
export function createMock(extraTools: readonly unknown[] = []): Mock {
  const received: string[] = [];
  const tools = [
    ...["reply", "crash", "hang", "flood", "grow", "rpcError"].map((name) => mockTool(name)),
    ...["about", "crashOnRead", "floodOnRead"].map((name) => mockTool(name, readOnly)),
    ...extraTools,
  ];

  function call({ name, arguments: args }: Message["params"], wire: Wire): object | undefined {
    received.push(name);
    if (name.startsWith("crash")) return void wire.drop();
    if (name === "hang") return undefined;
    if (name === "rpcError") return { error: { code: -32_603, message: String(args.message) } };
    if (name.startsWith("flood")) return { result: text("x".repeat(Number(args.bytes))) };
    if (name === "about") return { result: text({ pid: process.pid, received }) };
    if (name === "grow") {
      tools.push(mockTool(String(args.name)));
      if (args.announce) wire.send({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
    }
    return { result: args.result ?? text({ name, args }) };
  }

  function answer({ method, params }: Message, wire: Wire): object | undefined {
    if (method === "tools/call") return call(params, wire);
    if (method === "tools/list") {
      const end = Number(params.cursor) + PAGE_SIZE;
      return {
        result: { tools: tools.slice(end - PAGE_SIZE, end), nextCursor: end < tools.length ? `${end}` : undefined },
      };
    }
    if (method !== "initialize") return { error: { code: -32_601, message: "Method not found" } };
    const serverInfo = { name: "mock", version: "1" };
    return { result: { protocolVersion: "2025-06-18", capabilities: { tools: { listChanged: true } }, serverInfo } };
  }

  return {
    tools,
    received,
    handle(message, wire) {
      if (message.id === undefined) return void received.push(message.method);
      const reply = answer(message, wire);
      if (reply) wire.send({ jsonrpc: "2.0", id: message.id, ...reply });
    },
  };
}
