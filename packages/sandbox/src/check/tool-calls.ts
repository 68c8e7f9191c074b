import type { AnyNode, CallExpression, ObjectExpression } from "acorn";
import { memberName } from "./exposure.ts";
import type { Arguments, Diagnostic } from "./finding.ts";

const UNKNOWN = Symbol("unknown");
const SAMPLES: Record<string, unknown> = { string: "text", number: 1, boolean: true };

export interface ToolCall {
  readonly tool: string;
  readonly args: readonly AnyNode[];
}

/** `isGlobal` says whether a name is the sandbox's own here, and not a variable of the program. */
export function toolCallOf(
  { callee, arguments: args }: CallExpression,
  tools: readonly string[],
  isGlobal: (name: string) => boolean,
): ToolCall | undefined {
  if (callee.type === "Identifier" && isGlobal(callee.name)) {
    if (tools.includes(callee.name)) return { tool: callee.name, args };
    const name = callee.name === "callTool" && args[0] && literalOf(args[0]);
    return typeof name === "string" ? { tool: name, args: args.slice(1) } : undefined;
  }
  if (callee.type !== "MemberExpression" || callee.object.type !== "MemberExpression") return undefined;
  const root = callee.object.object;
  const [server, tool] = [memberName(callee.object), memberName(callee)];
  const isUpstream = root.type === "Identifier" && root.name === "mcp" && isGlobal("mcp") && server && tool;
  return isUpstream ? { tool: `mcp.${server}.${tool}`, args } : undefined;
}

/** `mismatches` are the compiler's findings of a wrong type, by position. */
export function argumentsOf(args: readonly AnyNode[], mismatches: ReadonlyMap<number, Diagnostic>): Arguments {
  const literals = args.map(literalOf);
  if (!literals.includes(UNKNOWN)) return { known: "all", values: literals };
  const [object] = args;
  if (args.length !== 1 || object?.type !== "ObjectExpression") return { known: "nothing" };
  const { entries, mayHaveMore } = propertiesOf(object);
  const values = entries.flatMap(([key, value, start]) => {
    const literal = literalOf(value);
    const known = literal === UNKNOWN ? sampleOf(mismatches.get(start)) : literal;
    return known === undefined || mayHaveMore ? [] : [[key, known] as const];
  });
  return { known: "keys", keys: entries.map(([key]) => key), values: Object.fromEntries(values), mayHaveMore };
}

/** A value of the type that was given, if the type that is wanted is another primitive. A `string` may be the right literal. */
function sampleOf(mismatch: Diagnostic | undefined): unknown {
  const types = /^Type '(\w+)' is not assignable to type '(string|number|boolean)'/.exec(mismatch?.text ?? "");
  return types ? SAMPLES[types[1] as string] : undefined;
}

function propertiesOf({ properties }: ObjectExpression): {
  entries: [key: string, value: AnyNode, start: number][];
  mayHaveMore: boolean;
} {
  const entries = properties.flatMap((property): [string, AnyNode, number][] => {
    if (property.type !== "Property" || property.computed) return [];
    const { key, value, start } = property;
    return [[key.type === "Identifier" ? key.name : String(literalOf(key)), value, start]];
  });
  return { entries, mayHaveMore: entries.length < properties.length };
}

function literalOf(node: AnyNode | null): unknown {
  switch (node?.type) {
    case "Literal":
      return node.regex || node.bigint ? UNKNOWN : node.value;
    case "TemplateLiteral":
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : UNKNOWN;
    case "UnaryExpression": {
      const operand = literalOf(node.argument);
      return node.operator === "-" && typeof operand === "number" ? -operand : UNKNOWN;
    }
    case "ArrayExpression": {
      const items = node.elements.map(literalOf);
      return items.includes(UNKNOWN) ? UNKNOWN : items;
    }
    case "ObjectExpression": {
      const { entries, mayHaveMore } = propertiesOf(node);
      const values = entries.map(([key, value]) => [key, literalOf(value)] as const);
      return mayHaveMore || values.some(([, value]) => value === UNKNOWN) ? UNKNOWN : Object.fromEntries(values);
    }
    default:
      return UNKNOWN;
  }
}
