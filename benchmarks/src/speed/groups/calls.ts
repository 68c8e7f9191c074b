import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type Group, paced } from "../bench.ts";
import { counted } from "../findings.ts";
import { firstQuestion } from "../first-question.ts";
import { type Contender, race, timed } from "../race.ts";
import { scratchCopy, smallStore } from "../stores.ts";
import { openProduct } from "../surfaces.ts";

const bareServer = join(import.meta.dirname, "../bare-server.ts");
const CALLS = 200;

async function connect(transport: Transport, stack: AsyncDisposableStack): Promise<Client> {
  const client = new Client({ name: "spangate-benchmarks", version: "1" });
  stack.defer(() => client.close());
  await client.connect(transport);
  return client;
}

function emptyCalls(client: Client, count: number): Contender {
  return timed(
    async () => {
      let sum = 0;
      for (let made = 0; made < count; made++) {
        const { content } = await client.callTool({ name: "empty0", arguments: {} });
        sum += Number((content as { text: string }[])[0]?.text);
      }
      return sum;
    },
    (sum) => assert.equal(sum, count),
  );
}

export const program: Group = async (bench) => {
  await using stack = new AsyncDisposableStack();
  const store = await scratchCopy(await smallStore(bench), bench.home);
  const { server } = stack.use(await openProduct(bench.home, store.db));
  const bare = stack.use(spawn(process.execPath, [bareServer, "http"], { stdio: ["ignore", "pipe", "inherit"] }));
  const [url] = await once(createInterface(bare.stdout), "line");
  const client = await connect(new StreamableHTTPClientTransport(new URL(url)), stack);
  const contenders = { ours: firstQuestion(server, store), theirs: emptyCalls(client, 1) };
  const work = `The first question as a program, MCP over HTTP, ${counted(store.spans)} spans`;
  const row = { beside: "an empty tool on a bare SDK server", unit: "ms", measure: "share" } as const;
  return {
    comparisons: [
      { work, ...row, ...(await race(contenders, paced(bench, 600, 8000, 2))), atMost: 3 },
      { work: "The same, with no pause between calls", ...row, ...(await race(contenders, paced(bench, 600, 4000))) },
    ],
  };
};

export const upstream: Group = async (bench) => {
  await using stack = new AsyncDisposableStack();
  const bare = { command: process.execPath, args: [bareServer] };
  const { via } = stack.use(await openProduct(bench.home, join(bench.home, "store.db"), { mcpServers: { bare } }));
  const client = await connect(new StdioClientTransport(bare), stack);
  const code = `let sum = 0; for (let i = 0; i < ${CALLS}; i++) sum += Number(await mcp.bare.empty0({})); return sum;`;
  const inProgram = timed(
    () => via.MCP(code),
    (sum) => assert.equal(sum, CALLS),
  );
  const { ours, theirs } = await race(
    { ours: inProgram, theirs: emptyCalls(client, CALLS) },
    paced(bench, 60, 8000, 2),
  );
  return {
    comparisons: [
      {
        work: `One of ${CALLS} calls in a row to an upstream with 500 tools, through a program`,
        ours: ours / CALLS,
        beside: "the same call made directly, on stdio",
        theirs: theirs / CALLS,
        unit: "ms",
        measure: "excess",
        atMost: 0.3,
      },
    ],
  };
};
