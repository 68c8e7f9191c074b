import type { SqlParam } from "../checked-query.ts";
import { literal, text, typed } from "../nodes.ts";
import { refuse } from "../refusals.ts";
import type { Expr } from "../tree.ts";
import { type Checking, spend } from "./checking.ts";
import { isNumber, literalType } from "./types.ts";

/** Statements are shared between values of one kind. `opaque` is text that is too long to write out, or cannot be. */
export function kindOf(value: SqlParam | undefined): "text" | "opaque" | "integer" | "other" {
  if (typeof value === "string") return value.length > 2000 || value.includes("\0") ? "opaque" : "text";
  return typeof value === "number" && (value | 0) === value ? "integer" : "other";
}

export function checkParamCount(wanted: number, given: number): void {
  if (wanted === given) return;
  refuse(
    `The statement takes ${wanted} parameter${wanted === 1 ? "" : "s"}, but ${given} ${given === 1 ? "was" : "were"} given.`,
    "Pass one value for each ?, in order. A ? inside quotes is text, not a parameter.",
  );
}

function bind(index: number, checking: Checking): Expr {
  const type = typeof checking.params[index] === "string" ? "text" : "integer";
  return { kind: "param", index: checking.bound.push(index) - 1, type };
}

/**
 * A parameter as the literal of its value, so that every rule for literals holds for it too. Bound, it would mean
 * different things: node:sqlite binds each number as REAL, and PostgreSQL guesses a type from the context.
 */
export function paramValue(index: number, checking: Checking): Expr {
  const value = checking.params[index];
  if (kindOf(value) === "opaque") return bind(index, checking);
  checking.pinned.add(index);
  if (typeof value === "string") {
    spend(checking, value.length >> 4);
    return text(value.toWellFormed());
  }
  if (typeof value === "boolean") return checking.dialect.boolean(value);
  if (value !== null && !Number.isFinite(value)) {
    refuse(`Parameter ${index + 1} is not text, a finite number, a boolean or null.`, "Pass a list as JSON text.");
  }
  const spelled = value === null ? "NULL" : String(value);
  return typed(literal(spelled), literalType(spelled));
}

/** A parameter that is compared with a value of its own type stays bound, so one checked statement serves all values. */
export function comparedParam(index: number, other: Expr, checking: Checking): Expr {
  const kind = kindOf(checking.params[index]);
  // Beside computed text, such as the start of a time, a literal may be respelled.
  const alike =
    (kind === "text" && other.kind === "column" && other.type === "text") || (kind === "integer" && isNumber(other));
  return alike ? bind(index, checking) : paramValue(index, checking);
}
