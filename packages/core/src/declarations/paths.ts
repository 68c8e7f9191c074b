import type { Tool } from "../tool.ts";
import { isIdentifier, memberAccess } from "./syntax.ts";

/** All that a declaration needs of a tool. */
export type Declarable = Pick<
  Tool<never>,
  "name" | "aliases" | "summary" | "positional" | "inputSchema" | "outputSchema"
> & { readonly paths?: readonly Path[] };

export type Path = readonly [server: string, tool: string];

/** An upstream tool says where it stands under `mcp`, since either half of its name may hold a dot. */
export interface MountedTool<Context> extends Tool<Context> {
  readonly paths: readonly Path[];
}

/** Every place of the tool under `mcp`, exact name first. A built-in tool has none. */
export function pathsOf(tool: Declarable): readonly Path[] {
  if (tool.paths) return tool.paths;
  return [tool.name, ...tool.aliases].flatMap((name) => {
    const [, server, member] = /^mcp\.([^.]+)\.(.+)$/s.exec(name) ?? [];
    return server && member ? [[server, member] as const] : [];
  });
}

/** How a program best writes the tool: `executeSql`, `mcp.files.readFile` or `mcp.files["read-file"]`. */
export function spellingOf(tool: Declarable): string {
  const paths = pathsOf(tool);
  const path = paths.find((parts) => parts.every(isIdentifier) && parts[1] !== "then") ?? paths[0];
  return path ? `mcp${path.map(memberAccess).join("")}` : tool.name;
}
