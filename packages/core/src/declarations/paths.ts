import type { Tool } from "../tool.ts";
import { isIdentifier, memberAccess } from "./syntax.ts";

export type Path = readonly [server: string, tool: string];

/** An upstream tool says where it stands under `mcp`, since either half of its name may hold a dot. */
export interface MountedTool<Context> extends Tool<Context> {
  readonly paths: readonly Path[];
}

const isMounted = (tool: Tool<never>): tool is MountedTool<never> => "paths" in tool;

/** Every place of the tool under `mcp`, exact name first. A built-in tool has none. */
export function pathsOf(tool: Tool<never>): readonly Path[] {
  if (isMounted(tool)) return tool.paths;
  return [tool.name, ...tool.aliases].flatMap((name) => {
    const [, server, member] = /^mcp\.([^.]+)\.(.+)$/s.exec(name) ?? [];
    return server && member ? [[server, member] as const] : [];
  });
}

/** How a program best writes the tool: `executeSql`, `mcp.files.readFile` or `mcp.files["read-file"]`. */
export function spellingOf(tool: Tool<never>): string {
  const paths = pathsOf(tool);
  const path = paths.find((parts) => parts.every(isIdentifier) && parts[1] !== "then") ?? paths[0];
  return path ? `mcp${path.map(memberAccess).join("")}` : tool.name;
}
