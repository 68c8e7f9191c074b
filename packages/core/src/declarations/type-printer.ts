import { isObject } from "../json-value.ts";
import { noteOf } from "./notes.ts";
import { follow, listOf, propertiesOf, type Schema } from "./schema.ts";
import { comment, literal, propertyKey } from "./syntax.ts";

export interface PrintStyle {
  /** Levels of objects and arrays; what lies deeper is `any`. */
  readonly depth: number;
  /** Roughly the length of the text, after which the remaining parts are `any`. */
  readonly chars: number;
  /** Length of one description, or 0 for no comments. */
  readonly noteChars: number;
  /** The type of a reference that leads nowhere. */
  readonly broken: "unknown" | "any";
}

/** The named types that printed types refer to, by name. */
export type NamedTypes = Map<string, string>;

/** A type with whether it needs brackets before `[]` or beside `&`. */
interface Printed {
  readonly text: string;
  readonly compound?: boolean;
}

interface Printer {
  readonly root: unknown;
  readonly style: PrintStyle;
  readonly isInput: boolean;
  readonly prefix: string;
  readonly named: NamedTypes;
  readonly nameOfRef: Map<string, string>;
  readonly printedRefs: Map<string, Printed>;
  /** The references being printed, with the depth at which each began. */
  readonly openRefs: Map<string, number>;
  charsLeft: number;
  nesting: number;
}

const ANY: Printed = { text: "any" };
const MOST_NESTING = 64;
const MOST_REPEATED_CHARS = 80;
const COST_OF_A_PART = 6;

const bracketed = ({ text, compound }: Printed): string => (compound ? `(${text})` : text);

function joined(parts: readonly Printed[], operator: "|" | "&"): Printed {
  const isAny = (part: Printed): boolean => part.text === "any";
  if (operator === "|" && parts.some(isAny)) return ANY;
  const distinct = [...new Map(parts.filter((part) => !isAny(part)).map((part) => [part.text, part])).values()];
  if (distinct.length <= 1) return distinct[0] ?? ANY;
  const texts = distinct.map((part) => (operator === "&" ? bracketed(part) : part.text));
  return { text: texts.join(` ${operator} `), compound: true };
}

function printEach(printer: Printer, schemas: readonly unknown[], depth: number): Printed[] {
  return schemas.length * COST_OF_A_PART > printer.charsLeft ? [ANY] : schemas.map((one) => print(printer, one, depth));
}

function nameRef(printer: Printer, ref: string): string {
  const known = printer.nameOfRef.get(ref);
  if (known) return known;
  const word = ref === "#" ? (printer.isInput ? "Input" : "Output") : ref.slice(ref.lastIndexOf("/") + 1);
  // The underscore keeps it apart from every type of the standard library.
  const stem = `${printer.prefix}_${word.replace(/[^A-Za-z\d]/g, "").slice(0, 40)}`;
  let name = stem;
  for (let count = 2; printer.named.has(name); count++) name = `${stem}${count}`;
  printer.nameOfRef.set(ref, name);
  printer.named.set(name, printer.printedRefs.get(ref)?.text ?? "any");
  return name;
}

/** `z.json()` spells out "any value" as a recursive union, whose every use would need a cast. */
function isAnyJson(target: unknown, ref: string): boolean {
  const variants = isObject(target) ? listOf(target.anyOf).filter(isObject) : [];
  const recurs = (part: unknown): boolean => isObject(part) && part.$ref === ref;
  return variants.some((one) => recurs(one.items)) && variants.some((one) => recurs(one.additionalProperties));
}

function printRef(printer: Printer, ref: string, depth: number): Printed {
  const { openRefs, printedRefs, nameOfRef } = printer;
  const target = follow(printer.root, ref);
  if (isAnyJson(target, ref)) return ANY;
  // TypeScript refuses an alias that reaches itself without passing through an object or an array.
  if (target === undefined || openRefs.get(ref) === depth) return { text: printer.style.broken };
  const earlier = [...openRefs.values()].includes(depth) ? undefined : printedRefs.get(ref);
  if (earlier && !nameOfRef.has(ref) && earlier.text.length <= MOST_REPEATED_CHARS) {
    printer.charsLeft -= earlier.text.length;
    return earlier;
  }
  if (earlier || openRefs.has(ref)) return { text: nameRef(printer, ref) };
  openRefs.set(ref, depth);
  const printed = print(printer, target, depth);
  openRefs.delete(ref);
  if (printedRefs.has(ref)) return printed;
  printedRefs.set(ref, printed);
  const name = nameOfRef.get(ref);
  if (name) printer.named.set(name, printed.text);
  return name ? { text: name } : printed;
}

function printObject(printer: Printer, schema: Schema, depth: number): Printed {
  const properties = Object.entries(propertiesOf(schema));
  const required = new Set(listOf(schema.required));
  const { additionalProperties: rest, patternProperties } = schema;
  if (properties.length === 0 && !patternProperties) {
    if (rest === false) return { text: "{}" };
    const { text } = print(printer, rest, depth + 1);
    // `Record` would be shorter, but an alias may not recur through it.
    return { text: text === "any" ? "Record<string, any>" : `{[key: string]: ${text}}` };
  }
  const members: string[] = [];
  properties.sort(([a], [b]) => Number(required.has(b)) - Number(required.has(a)));
  for (const [name, property] of properties) {
    printer.charsLeft -= name.length;
    if (printer.charsLeft <= 0) break;
    // Notes give way before names and types do.
    const roomy = printer.charsLeft > printer.style.chars / 3;
    const note = noteOf(property, roomy ? printer.style.noteChars : 0, printer.isInput);
    printer.charsLeft -= note.length;
    const type = print(printer, property, depth + 1).text;
    members.push(`${note && `${comment(note)} `}${propertyKey(name)}${required.has(name) ? "" : "?"}: ${type}`);
  }
  const omitted = properties.length - members.length;
  if (omitted > 0) members.push(`${comment(`${omitted} more`)} [key: string]: any`);
  else if (rest || patternProperties) members.push("[key: string]: any");
  return { text: `{${members.join("; ")}}` };
}

function printArray(printer: Printer, schema: Schema, depth: number): Printed {
  const fixed = listOf(schema.prefixItems ?? schema.items);
  const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
  if (fixed.length === 0) return { text: `${bracketed(print(printer, rest, depth + 1))}[]` };
  // A program builds tuples as arrays, which TypeScript would not let it pass as tuples.
  const items = printEach(printer, rest ? [...fixed, rest] : fixed, depth + 1);
  if (printer.isInput || rest || items.length < fixed.length) return { text: `${bracketed(joined(items, "|"))}[]` };
  return { text: `[${items.map(({ text }) => text).join(", ")}]` };
}

function printLiterals(printer: Printer, values: readonly unknown[]): Printed | undefined {
  if (values.length === 0 || values.some((value) => typeof value === "object" && value !== null)) return undefined;
  const texts = values.map(literal);
  const length = texts.reduce((sum, text) => sum + text.length + 3, 0);
  if (length > printer.charsLeft / 2) return undefined;
  printer.charsLeft -= length;
  return joined(
    texts.map((text) => ({ text })),
    "|",
  );
}

function printType(printer: Printer, schema: Schema, type: unknown, depth: number): Printed {
  if (type === "integer") return { text: "number" };
  if (type === "string" || type === "number" || type === "boolean" || type === "null") return { text: type };
  if (depth >= printer.style.depth) return type === "array" ? { text: "any[]" } : ANY;
  if (type === "object") return printObject(printer, schema, depth);
  return type === "array" ? printArray(printer, schema, depth) : ANY;
}

function printOwn(printer: Printer, schema: Schema, depth: number): Printed {
  const literals = printLiterals(printer, schema.const === undefined ? listOf(schema.enum) : [schema.const]);
  if (literals) return literals;
  const combines = schema.$ref ?? schema.allOf ?? schema.anyOf ?? schema.oneOf;
  if (combines && !schema.properties && !schema.items) return ANY;
  const implied = schema.properties ? "object" : schema.items ? "array" : undefined;
  const types = new Set(Array.isArray(schema.type) ? schema.type : [schema.type ?? implied]);
  if (schema.nullable === true) types.add("null");
  return joined(
    [...types].map((type) => printType(printer, schema, type, depth)),
    "|",
  );
}

function print(printer: Printer, schema: unknown, depth: number): Printed {
  printer.charsLeft -= COST_OF_A_PART;
  if (schema === false) return { text: "never" };
  if (!isObject(schema) || printer.charsLeft <= 0 || printer.nesting >= MOST_NESTING) return ANY;
  printer.nesting++;
  const parts = [
    printOwn(printer, schema, depth),
    typeof schema.$ref === "string" ? printRef(printer, schema.$ref, depth) : ANY,
    ...printEach(printer, listOf(schema.allOf), depth),
    joined(printEach(printer, listOf(schema.anyOf), depth), "|"),
    joined(printEach(printer, listOf(schema.oneOf), depth), "|"),
  ];
  printer.nesting--;
  return joined(parts, "&");
}

export interface TypeRequest {
  readonly style: PrintStyle;
  readonly isInput: boolean;
  /** Starts the name of each type that has to be named. */
  readonly prefix: string;
  readonly named: NamedTypes;
}

/** The TypeScript type of `root`, or of the part that `ref` points at. A free-form value is `any`, so that it needs no cast. */
export function typeOf(root: unknown, request: TypeRequest, ref = "#"): string {
  const { style, named } = request;
  const printer: Printer = {
    ...request,
    root,
    nameOfRef: new Map(),
    printedRefs: new Map(),
    openRefs: new Map(),
    charsLeft: style.chars,
    nesting: 0,
  };
  const { text } = printRef(printer, ref, 0);
  if (printer.charsLeft > 0 || style.depth <= 1) return text;
  // All the outer keys with less detail say more than the first few with all of theirs.
  for (const name of printer.nameOfRef.values()) named.delete(name);
  return typeOf(root, { ...request, style: { ...style, depth: style.depth - 1 } }, ref);
}

export function declareNamed(named: NamedTypes): string[] {
  return Array.from(named, ([name, type]) => `type ${name} = ${type};`);
}
