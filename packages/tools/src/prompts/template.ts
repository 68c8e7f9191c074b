import { didYouMean, messageOf, ToolError } from "@spangate/core";
import Mustache, { type TemplateSpans } from "mustache";
import { z } from "zod";

export const templateFormat = z.enum(["MUSTACHE", "F_STRING", "NONE"]);
export type TemplateFormat = z.output<typeof templateFormat>;

const contentPart = z
  .looseObject({ type: z.string(), text: z.string().optional() })
  .refine((part) => part.type !== "text" || part.text !== undefined, { path: ["text"], error: "A text part needs it" });

export const promptMessage = z.strictObject({
  role: z.enum(["system", "developer", "user", "assistant", "model", "ai", "tool"]),
  content: z.union([z.string(), z.array(contentPart)]),
});
export type PromptMessage = z.output<typeof promptMessage>;

const chatTemplate = z.strictObject({ type: z.literal("chat"), messages: z.array(promptMessage).min(1) });
export const promptTemplate = z.union([
  chatTemplate,
  z.strictObject({ type: z.literal("string"), template: z.string() }),
]);
export type PromptTemplate = z.output<typeof promptTemplate>;

export interface Renderable {
  readonly template: PromptTemplate;
  readonly template_format: TemplateFormat;
}

type Variables = Readonly<Record<string, unknown>>;

// Sections over lists multiply, so a short template can ask for any amount of work.
const MOST_STEPS = 2_000_000;
const MOST_CHARACTERS = 32 * 1024 * 1024;

/** Fills a template's variables, with no escaping. Throws one error that names every missing variable. */
export function renderMessages({ template, template_format }: Renderable, variables: Variables): PromptMessage[] {
  const missing = new Set<string>();
  let steps = 0;
  let characters = 0;

  function render(tokens: TemplateSpans, scopes: readonly unknown[]): string {
    let text = "";
    steps += tokens.length + 1;
    for (const [kind, name, , , children] of tokens) {
      if (steps > MOST_STEPS || characters > MOST_CHARACTERS) {
        throw new ToolError(
          "limit",
          `Rendering passed ${MOST_CHARACTERS} characters or ${MOST_STEPS} steps.`,
          "Pass shorter variables, or nest fewer sections.",
        );
      }
      if (kind === "#" || kind === "^") {
        const value = lookUp(name, scopes);
        const items = Array.isArray(value) ? value : value ? [value] : [];
        if (kind === "#") for (const item of items) text += render(children as TemplateSpans, [item, ...scopes]);
        else if (items.length === 0) text += render(children as TemplateSpans, scopes);
      } else if (kind === "text" || kind === "name" || kind === "&") {
        const value = kind === "text" ? name : lookUp(name, scopes);
        if (value === undefined) missing.add(name);
        const piece = typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
        characters += piece.length;
        text += piece;
      }
    }
    return text;
  }

  const messages = mapText(template, (text, field) => render(parse(text, template_format, field), [variables]));
  if (missing.size > 0) {
    const given = Object.keys(variables);
    throw new ToolError(
      "invalid_input",
      `variables has no value for ${[...missing].map((name) => `"${name}"`).join(", ")}.`,
      `${didYouMean([...missing][0] ?? "", given)}It has {${given.join(", ")}}.`,
    );
  }
  return messages;
}

/** Throws if the template does not parse, so that no version is saved that can never render. */
export function checkTemplate({ template, template_format }: Renderable): void {
  mapText(template, (text, field) => {
    parse(text, template_format, field);
    return text;
  });
}

function mapText(template: PromptTemplate, map: (text: string, field: string) => string): PromptMessage[] {
  if (template.type === "string") return [{ role: "user", content: map(template.template, "template") }];
  return template.messages.map((message, index) => {
    const field = template.messages.length > 1 ? `template[${index}].content` : "template";
    const { content } = message;
    return {
      ...message,
      content:
        typeof content === "string"
          ? map(content, field)
          : content.map((part) => (part.type === "text" ? { ...part, text: map(part.text ?? "", field) } : part)),
    };
  });
}

/** A key that holds dots wins over a path, and nothing is read from a prototype. */
function lookUp(name: string, scopes: readonly unknown[]): unknown {
  if (name === ".") return scopes[0];
  for (const scope of scopes) {
    for (const path of [[name], name.split(/[.[\]]+/).filter(Boolean)]) {
      if (child(scope, path[0] ?? "") !== undefined) return path.reduce(child, scope);
    }
  }
  return undefined;
}

function child(parent: unknown, key: string): unknown {
  return typeof parent === "object" && parent !== null && Object.hasOwn(parent, key)
    ? (parent as Variables)[key]
    : undefined;
}

function parse(text: string, format: TemplateFormat, field: string): TemplateSpans {
  try {
    if (format === "NONE" || (format === "MUSTACHE" && !text.includes("{{"))) return [["text", text, 0, text.length]];
    return format === "MUSTACHE" ? parseMustache(text) : parseFString(text);
  } catch (error) {
    throw new ToolError(
      "invalid_input",
      `${field} is not a valid ${format} template: ${messageOf(error)}.`,
      'Fix it, or save it with template_format: "NONE" if it has no variables.',
    );
  }
}

// The parser makes a token of every character, and searches a run of white space in quadratic time.
const MOST_MUSTACHE_CHARACTERS = 500_000;
const MOST_WHITE_SPACE = 1000;
const MOST_NESTING = 50;

function parseMustache(text: string): TemplateSpans {
  if (text.length > MOST_MUSTACHE_CHARACTERS) {
    throw new Error(`it is longer than ${MOST_MUSTACHE_CHARACTERS} characters; pass long text as a variable`);
  }
  if (text.matchAll(/\s+/g).some(([run]) => run.length > MOST_WHITE_SPACE)) {
    throw new Error(`it has more than ${MOST_WHITE_SPACE} spaces or line ends in a row`);
  }
  // The library's shared writer would cache every template for the life of the process.
  const tokens: TemplateSpans = new Mustache.Writer().parse(text);
  checkTags(tokens, 0);
  return tokens;
}

function checkTags(tokens: TemplateSpans, depth: number): void {
  if (depth > MOST_NESTING) throw new Error(`sections nest more than ${MOST_NESTING} deep`);
  for (const [kind, name, start, , children] of tokens) {
    if (kind === ">") throw new Error(`the partial {{>${name}}} at ${start} has nothing to include`);
    if ((kind === "name" || kind === "&") && name === "") throw new Error(`the tag at ${start} has no name`);
    if (kind === "#" || kind === "^") checkTags(children as TemplateSpans, depth + 1);
  }
}

function parseFString(text: string): TemplateSpans {
  return Array.from(text.matchAll(/\{\{|\}\}|\{([^{}]*)\}|[^{}]+|[{}]/g), ({ 0: piece, 1: field, index }) => {
    const end = index + piece.length;
    if (piece === "{" || piece === "}") {
      throw new Error(`the ${piece} at ${index} is unmatched; write ${piece}${piece} for a brace`);
    }
    if (field === undefined) return ["text", piece === "{{" || piece === "}}" ? piece.slice(1) : piece, index, end];
    if (!/^[^:!"']+$/.test(field.trim())) {
      throw new Error(
        `${piece.slice(0, 40)} at ${index} is not a plain variable; format a value before passing it, and write {{ and }} for braces`,
      );
    }
    return ["name", field.trim(), index, end];
  });
}
