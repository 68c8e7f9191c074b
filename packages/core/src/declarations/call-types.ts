import { type Declarable, spellingOf } from "./paths.ts";
import { listOf, propertiesOf } from "./schema.ts";
import { type NamedTypes, type PrintStyle, typeOf } from "./type-printer.ts";

export interface CallTypes {
  /** The parameter list of the form that takes one object. */
  readonly object: string;
  /** The parameter list of the form that takes values in order, where the tool has one. */
  readonly positional: string | undefined;
  readonly result: string;
}

export function callTypes(tool: Declarable, input: PrintStyle, output: PrintStyle, named: NamedTypes): CallTypes {
  const schema = tool.inputSchema;
  const word = spellingOf(tool).match(/[A-Za-z][A-Za-z\d_]*(?=\W*$)/)?.[0] ?? "Tool";
  const prefix = word.charAt(0).toUpperCase() + word.slice(1, 40);
  const request = { style: input, isInput: true, prefix, named };
  const required = listOf(schema.required);
  const lastRequired = tool.positional.findLastIndex((name) => required.includes(name));
  const inOrder = tool.positional.map((name, index) => {
    const type = name in propertiesOf(schema) ? typeOf(schema, request, `#/properties/${name}`) : "any";
    return `${name}${index > lastRequired ? "?" : ""}: ${type}`;
  });
  const result = tool.outputSchema
    ? typeOf(tool.outputSchema, { style: output, isInput: false, prefix, named })
    : "any";
  return {
    object: `args${required.length > 0 ? "" : "?"}: ${typeOf(schema, request)}`,
    positional: inOrder.length > 0 ? inOrder.join(", ") : undefined,
    result: `Promise<${result}>`,
  };
}
