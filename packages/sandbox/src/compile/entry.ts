import { type AnyNode, type Expression, type Node, type Program, parseExpressionAt } from "acorn";
import { ancestor, simple } from "acorn-walk";
import { type Edit, insert } from "./edits.ts";
import { type Parsed, parserOptions } from "./parse.ts";
import { isFunction } from "./tree.ts";

const DEFAULT_EXPORT = "__defaultExport";
/** Each costs a walk of the program. */
const MOST_FUNCTIONS = 100;

/** The edits that make a program into the body of a function which returns what its author meant as the result. */
export function entryEdits({ text, tree }: Parsed): Edit[] {
  const edits: Edit[] = [];
  const statements: AnyNode[] = [];
  let exported: string | undefined;
  for (const node of tree.body) {
    const value = defaultExport(node);
    if (value) {
      const declared = value.type === "FunctionDeclaration" ? value.id?.name : undefined;
      const keyword = declared ? "" : `;var ${DEFAULT_EXPORT} =`;
      exported = declared ?? (value.type === "Identifier" ? value.name : DEFAULT_EXPORT);
      if (value.type === "Identifier") edits.push({ start: node.start, end: node.end, text: ";" });
      else edits.push({ start: node.start, end: headEnd(text, node), text: keyword }, insert(node.end, ";"));
      if (declared) statements.push(value);
    } else if (node.type === "ExportNamedDeclaration") {
      edits.push({ start: node.start, end: node.declaration?.start ?? node.end, text: ";" });
      if (node.declaration) statements.push(node.declaration);
    } else if (node.type !== "EmptyStatement") {
      statements.push(node);
    }
  }

  const last = statements.findLast((node) => node.type !== "FunctionDeclaration");
  if (last?.type === "ReturnStatement") return edits;
  const functions = new Map(statements.flatMap(functionsDeclaredBy));
  const isUnused = (name: string): boolean => !isUsed(tree, name, functions.get(name));
  const entry = exported ?? (functions.has("main") ? "main" : soleEntry(statements, text, functions, isUnused));
  if (entry && (!functions.has(entry) || isUnused(entry))) {
    return [...edits, insert(text.length, `\n;return typeof ${entry} === "function" ? ${entry}(input) : ${entry};`)];
  }
  return last ? [...edits, ...returnValueOf(last, text, functions)] : edits;
}

/** The one function that nothing calls, in a program that only declares things. In any other it may be a spare helper. */
function soleEntry(
  statements: readonly AnyNode[],
  text: string,
  functions: Map<string, Node>,
  isUnused: (name: string) => boolean,
): string | undefined {
  const onlyDeclares = (node: AnyNode): boolean =>
    node.type.endsWith("Declaration") &&
    (functionsDeclaredBy(node).length > 0 || !text.slice(node.start, node.end).includes("await "));
  if (functions.size > MOST_FUNCTIONS || !statements.every(onlyDeclares)) return undefined;
  const [name, another] = [...functions.keys()].filter(isUnused);
  return another ? undefined : name;
}

/** What `export default …` or `module.exports = …` gives. */
function defaultExport(node: AnyNode): AnyNode | undefined {
  if (node.type === "ExportDefaultDeclaration") return node.declaration as AnyNode;
  if (node.type !== "ExpressionStatement" || node.expression.type !== "AssignmentExpression") return undefined;
  const { left, right } = node.expression;
  const isModuleExports =
    left.type === "MemberExpression" && isNamed(left.object, "module") && isNamed(left.property, "exports");
  return isModuleExports && left.start === node.start ? right : undefined;
}

/** Where `export default` or `module.exports =` ends. The value's own start would lie inside any brackets round it. */
function headEnd(text: string, node: Node): number {
  const word = node.type === "ExportDefaultDeclaration" ? "default" : "=";
  return text.indexOf(word, node.start) + word.length;
}

function isNamed(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}

function functionsDeclaredBy(node: AnyNode): [string, Node][] {
  if (node.type === "FunctionDeclaration" && node.id) return [[node.id.name, node]];
  if (node.type !== "VariableDeclaration") return [];
  return node.declarations.flatMap(({ id, init }): [string, Node][] =>
    id.type === "Identifier" && init && isFunction(init) ? [[id.name, init]] : [],
  );
}

/** Whether anything names the function, apart from its own body and an export. */
function isUsed(tree: Program, name: string, declaration: Node | undefined): boolean {
  let used = false;
  ancestor(tree, {
    Identifier(node, _state, parents) {
      if (node.name !== name || (declaration && parents.includes(declaration as AnyNode))) return;
      used ||= defaultExport(parents[1] as AnyNode) !== node;
    },
  });
  return used;
}

/** Returns the value that a console would print for the statement. */
function returnValueOf(node: AnyNode | null | undefined, text: string, functions: Map<string, Node>): Edit[] {
  const within = (inner: AnyNode | null | undefined): Edit[] => returnValueOf(inner, text, functions);
  const wrap = (end: number, call: string): Edit[] => [
    insert((node as Node).start, "return ("),
    insert(end, `)${call}`),
  ];
  switch (node?.type) {
    case "ExpressionStatement": {
      const { expression } = node;
      // `void main()` drops a promise only to quiet a linter.
      if (expression.type === "UnaryExpression" && expression.operator === "void" && expression.start === node.start) {
        const keyword = { start: node.start, end: node.start + "void".length, text: "return (" };
        return [keyword, insert(expression.end, ")")];
      }
      const callable = isFunction(expression) || (expression.type === "Identifier" && functions.has(expression.name));
      return wrap(text[node.end - 1] === ";" ? node.end - 1 : node.end, callable ? "(input)" : "");
    }
    case "BlockStatement":
      return isObjectLiteral(text, node) ? wrap(node.end, ";") : within(node.body.at(-1));
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(bodyOf).flatMap(within);
    case "TryStatement":
      return [node.block, node.handler?.body].flatMap(bodyOf).flatMap(within);
    default:
      return [];
  }
}

function bodyOf(node: AnyNode | null | undefined): AnyNode[] {
  return node?.type === "BlockStatement" ? node.body.slice(-1) : node ? [node] : [];
}

/** `{ total }` at the start of a statement parses as a block. */
function isObjectLiteral(text: string, block: Node): boolean {
  try {
    const expression: Expression = parseExpressionAt(text.slice(block.start, block.end), 0, parserOptions);
    return expression.type === "ObjectExpression";
  } catch {
    return false;
  }
}

/** The first use of a module, which nothing here could provide. */
export function firstImport({ text, tree }: Parsed): Node | undefined {
  if (!text.includes("import") && !text.includes("export")) return undefined;
  const found: Node[] = [];
  const add = (node: Node): void => void found.push(node);
  simple(tree, {
    ImportDeclaration: add,
    ImportExpression: add,
    ExportAllDeclaration: add,
    ExportNamedDeclaration: (node) => node.source && add(node),
    MetaProperty: (node) => node.meta.name === "import" && add(node),
  });
  return found[0];
}
