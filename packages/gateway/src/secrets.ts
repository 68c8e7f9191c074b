import { isSchema } from "@spangate/core";

/** The credentials that one server was given, so that they can be taken out of whatever it says. */
export interface Secrets {
  add(secret: string | undefined): void;
  /** Adds the value if its name marks it as a credential, and any credential written inside it. */
  notice(name: string, value: string): void;
  redact(text: string): string;
  redactJson<Value>(value: Value): Value;
}

const SECRET_WORD =
  /(?:token|secret|password|passwd|passphrase|credentials?|authorization|cookie|apikey|(?:^|_)(?:key|pass|auth|pat|dsn|jwt|bearer|sig|signature))(?:_|$)/;
const ABOUT_A_SECRET = /_(?:file|path|dir|url|uri|id|name|type|mode|method|user|username)$/;
/** Anything shorter would be found in ordinary data. */
const SHORTEST_SECRET = 6;

function namesSecret(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z]+/g, "_")
    .toLowerCase();
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

export function createSecrets(): Secrets {
  const forms = new Set<string>();
  let longestFirst: string[] = [];
  const redact = (text: string): string =>
    longestFirst.reduce((rest, form) => rest.replaceAll(form, "[redacted]"), text);
  const secrets: Secrets = {
    redact,
    add(secret) {
      if (!secret || secret.length < SHORTEST_SECRET || forms.has(secret)) return;
      for (const form of [secret, escaped(secret), encodeURIComponent(secret.toWellFormed())]) forms.add(form);
      longestFirst = [...forms].sort((a, b) => b.length - a.length);
    },
    notice(name, value) {
      if (namesSecret(name)) secrets.add(value.trim().replace(/^(?:Bearer|Basic|Token) +/i, ""));
      secrets.add(/\b(?:Bearer|Basic) +([\w.~+/=-]{12,})/.exec(value)?.[1]);
      secrets.add(/:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1]);
      for (const [, key = "", inner] of value.matchAll(/([\w-]{1,64})(?:=|: )([^&;\s]+)/g)) {
        if (namesSecret(key) && inner !== "Bearer") secrets.add(inner);
      }
    },
    redactJson(value) {
      if (forms.size === 0) return value;
      const json = JSON.stringify(value);
      if (!longestFirst.some((form) => json.includes(escaped(form)))) return value;
      return JSON.parse(json, (_, part: unknown) => {
        if (typeof part === "string") return redact(part);
        return isSchema(part)
          ? Object.fromEntries(Object.entries(part).map(([key, item]) => [redact(key), item]))
          : part;
      });
    },
  };
  return secrets;
}
