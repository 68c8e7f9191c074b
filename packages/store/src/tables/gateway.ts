import { column, type Tables } from "../table.ts";

const { text, time } = column;

export const gatewayTables = {
  upstream_logins: {
    area: "gateway",
    note: "OAuth tokens for upstream MCP servers",
    origin: "state",
    hidden: true,
    columns: { key: text(), login: text(), locked_until: time("Set while one process refreshes it").nullable() },
  },
  upstream_errors: {
    area: "gateway",
    note: "The last failure of each upstream MCP server, in any process",
    origin: "state",
    hidden: true,
    columns: { server: text(), message: text(), failed_at: time() },
  },
} satisfies Tables;
