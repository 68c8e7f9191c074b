import type { UpstreamStatus } from "@spangate/gateway";
import { clientNames, clients, lineToCopy } from "../setup/clients.ts";
import { upstreamReport } from "../upstreams/open.ts";
import { count, moment } from "./format.ts";
import type { Html } from "./layout.tsx";
import { Badge, Copyable, Heading, Pairs, Part, type Tone } from "./parts/blocks.tsx";
import { Table } from "./parts/table.tsx";
import type { Page } from "./visit.ts";

const modes = {
  code: "Code: one tool, run_program, which calls all the others",
  direct: "Direct: each tool is an MCP tool of its own",
};

const tones: Record<UpstreamStatus["state"], Tone> = {
  ready: "good",
  idle: "plain",
  disabled: "plain",
  connecting: "warn",
  needs_login: "warn",
  down: "bad",
};

function Upstreams({ servers }: { servers: readonly UpstreamStatus[] }): Html {
  if (servers.length === 0) {
    return (
      <p class="card muted">
        None yet. Add servers under <code>mcpServers</code> in <code>config.json</code>, and programs can call their
        tools as <code>mcp.server.tool()</code>.
      </p>
    );
  }
  return (
    <Table
      rows={servers}
      columns={[
        { title: "Server", cell: ({ name }) => <strong>{name}</strong> },
        { title: "State", cell: ({ state }) => <Badge tone={tones[state]}>{state.replace("_", " ")}</Badge> },
        { title: "Transport", cell: ({ transport }) => transport },
        { title: "Tools", look: "number", cell: ({ tools }) => count(tools) },
        {
          title: "Last error",
          look: "wrap",
          cell: ({ lastError }) => lastError && `${moment(lastError.at)} UTC: ${lastError.message}`,
        },
      ]}
    />
  );
}

function Clients({ url }: { url: string }): Html {
  return (
    <dl class="card clients stack">
      {clientNames.map((name) => {
        const { title } = clients[name];
        const { text, file } = lineToCopy(clients[name], url);
        return (
          <div>
            <dt>
              {title} <small class="muted">{file ? `in ${file}` : "in a terminal"}</small>
            </dt>
            <dd>
              <Copyable text={text} name={`the line for ${title}`} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

export const connectPage: Page = async ({ app, surface, caller, c }) => {
  const { store, policy } = app;
  const origin = c.get("origin");
  const url = `${origin}/mcp`;
  const database = store.dialect === "sqlite" ? "SQLite" : "PostgreSQL";
  const body = (
    <>
      <Heading
        title="Connect"
        about="Point an agent at this server. It sends short programs, and only what they return reaches the model."
      />
      <div class="columns">
        <section class="card stack">
          <h2>MCP endpoint</h2>
          <Copyable text={url} name="the MCP URL" />
          <p class="muted">
            Send traces by OTLP to <code>{origin}/v1/traces</code>
          </p>
        </section>
        <section class="card stack">
          <h2>This server</h2>
          <Pairs
            of={{
              Mode: modes[surface.mode] + (policy.readOnly ? "; read-only" : ""),
              Access: c.get("authOn")
                ? "Clients sign in through the browser, or send an API key"
                : "Auth is off, so only this machine can connect",
              Store: store.attached ? `A Phoenix database on ${database}, read-only` : database,
              Projects: caller.projects?.join(", "),
            }}
          />
        </section>
      </div>
      <Part title="Add it to a client">
        <Clients url={url} />
        <p class="muted">
          Where Spangate is installed, <code>spangate setup --agent NAME --url {url}</code> edits the config for you.
          The names are {clientNames.join(", ")}.
        </p>
      </Part>
      {caller.projects === null && (
        <Part title="Upstream servers">
          <Upstreams servers={await upstreamReport(app.upstreams, store)} />
        </Part>
      )}
    </>
  );
  return { title: "Connect", body };
};
