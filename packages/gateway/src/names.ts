import { hash } from "node:crypto";
import { isIdentifier } from "@spangate/core";

/** Anything with a `then` method is taken for a promise. */
const isPlain = (name: string): boolean => isIdentifier(name) && name !== "then";

const plain = (word: string): string => (word === "then" ? "then_" : word.replace(/^(?=\d)/, "_"));

function camelCase(name: string): string {
  const [first = "", ...rest] = name.match(/[A-Za-z\d]+/g) ?? [];
  const start = /[a-z]/.test(first) ? first.charAt(0).toLowerCase() + first.slice(1) : first.toLowerCase();
  return plain(start + rest.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(""));
}

const snakeCase = (name: string): string => plain(name.replace(/[^\w$]+/g, "_"));

/**
 * Every way to write each name: itself, then its aliases. An alias that two names could claim goes to neither, so the
 * order of the list never decides what is called. A name that is no identifier also gets one that depends on it alone.
 */
export function spellingsOf(names: readonly string[]): Map<string, string[]> {
  const wishes = names.map((name) => {
    const readable = /[A-Za-z\d]/.test(name) ? [camelCase(name), snakeCase(name)] : [];
    const own = isPlain(name) ? [] : [`${camelCase(name)}_${hash("sha256", name).slice(0, 6)}`];
    return { name, aliases: [...new Set([...readable, ...own])] };
  });
  const claims = Map.groupBy(
    wishes.flatMap(({ name, aliases }) => [...new Set([name, ...aliases])]),
    (spelling) => spelling,
  );
  return new Map(
    wishes.map(({ name, aliases }) => [
      name,
      [name, ...aliases.filter((alias) => alias !== name && claims.get(alias)?.length === 1)],
    ]),
  );
}
