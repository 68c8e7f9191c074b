import { callTypes } from "./call-types.ts";
import { type Declarable, pathsOf } from "./paths.ts";
import { comment, propertyKey, shorten } from "./syntax.ts";
import { declareNamed, type NamedTypes, type PrintStyle } from "./type-printer.ts";

const style: PrintStyle = { depth: 12, chars: 20_000, noteChars: 400, broken: "any" };
const MOST_SUMMARY_CHARS = 1200;

const GLOBALS = `/** Calls a tool by any of its names. With "#raw" after an upstream tool's name, gives the whole MCP result. */
declare function callTool(name: string, args?: any): Promise<any>;
/** Waits that many milliseconds. */
declare function sleep(ms: number): Promise<void>;
/** What the program was started with, such as the input of a saved program. */
declare const input: any;`;

/** A complete .d.ts of what a program can call. It needs no library but ECMAScript's. */
export function declareTools(tools: readonly Declarable[]): string {
  const named: NamedTypes = new Map();
  const functions: string[] = [];
  const servers = new Map<string, string[]>();
  for (const tool of tools) {
    const { object, positional, result } = callTypes(tool, style, style, named);
    const summary = comment(shorten(tool.summary, MOST_SUMMARY_CHARS));
    const paths = pathsOf(tool);
    if (paths.length === 0) {
      for (const parameters of positional ? [positional, object] : [object]) {
        functions.push(summary, `declare function ${tool.name}(${parameters}): ${result};`);
      }
      continue;
    }
    // Each spelling refers to one type, so that aliases do not multiply the checker's work.
    const typeName = `Upstream$${named.size}`;
    named.set(typeName, `(${object}) => ${result}`);
    for (const [server, member] of paths) {
      const members = servers.get(server) ?? [];
      members.push(`  ${summary}`, `  ${propertyKey(member)}: ${typeName};`);
      servers.set(server, members);
    }
  }
  const nameOfBody = new Map<string, string>();
  const mounts = Array.from(servers, ([server, members]) => {
    const body = `{\n${members.join("\n")}\n}`;
    const typeName = nameOfBody.get(body) ?? `Server$${nameOfBody.size}`;
    nameOfBody.set(body, typeName);
    named.set(typeName, body);
    return `  ${propertyKey(server)}: ${typeName};`;
  });
  return [
    GLOBALS,
    ...functions,
    "/** The tools of upstream MCP servers. */",
    "declare const mcp: {",
    ...mounts,
    "  /** A server that is not connected now. */",
    "  [server: string]: any;",
    "};",
    ...declareNamed(named),
    "",
  ].join("\n");
}
