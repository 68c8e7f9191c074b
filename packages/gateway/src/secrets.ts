import { isObject } from "@spangate/core";

/** The credentials that one server was given, so that they can be taken out of whatever it says. */
export interface Secrets {
  add(secret: string | undefined): void;
  /** Adds the value if its name or look marks it as a credential, and any credential written inside it. */
  notice(name: string, value: string): void;
  redact(text: string): string;
  redactJson<Value>(value: Value): Value;
}

const SECRET_WORD =
  /(?:token|secret|password|passwd|passphrase|credentials?|authorization|cookie|apikey|(?:^|_)(?:key|pass|auth|pat|dsn|jwt|bearer|sig|signature))(?:_|$)/;
const ABOUT_A_SECRET =
  /(?:^|_)(?:file|path|dir|url|uri|endpoint|host|port|domain|region|id|name|type|mode|method|scheme|provider|header|scopes?|limit|ttl|user|username|email|(?:project|space|issue|sort|primary|partition|public|cache)_key)$/;
/** One word with a long run of letters and digits, as tokens are made. */
const LOOKS_GENERATED = /^(?=[\w.=-]+$)(?=.*\d)(?=.*[A-Za-z]).*[A-Za-z\d]{20}/;
/** These, and anything shorter, would be found in ordinary data, and protect nothing. */
const STOCK_PASSWORDS = ["password", "postgres", "secret", "example", "default"];
const SHORTEST_SECRET = 6;

function isSecret(name: string, value: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[^A-Za-z]+/g, "_")
    .toLowerCase();
  return !ABOUT_A_SECRET.test(words) && (SECRET_WORD.test(words) || (name !== "" && LOOKS_GENERATED.test(value)));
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
      if (!secret || secret.length < SHORTEST_SECRET || STOCK_PASSWORDS.includes(secret) || forms.has(secret)) return;
      for (const form of [secret, escaped(secret), encodeURIComponent(secret.toWellFormed())]) forms.add(form);
      longestFirst = [...forms].sort((a, b) => b.length - a.length);
    },
    notice(name, value) {
      if (isSecret(name, value)) secrets.add(value.trim().replace(/^(?:Bearer|Basic|Token) +/i, ""));
      secrets.add(/\b(?:Bearer|Basic) +([\w.~+/=-]{12,})/.exec(value)?.[1]);
      secrets.add(/:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1]);
      for (const [, key = "", inner = ""] of value.matchAll(/([\w-]{1,64})(?:=|: )([^&;\s]+)/g)) {
        if (isSecret(key, inner) && inner !== "Bearer") secrets.add(inner);
      }
    },
    redactJson(value) {
      if (forms.size === 0) return value;
      const json = JSON.stringify(value);
      if (!longestFirst.some((form) => json.includes(escaped(form)))) return value;
      return JSON.parse(json, (_, part: unknown) => {
        if (typeof part === "string") return redact(part);
        return isObject(part)
          ? Object.fromEntries(Object.entries(part).map(([key, item]) => [redact(key), item]))
          : part;
      });
    },
  };
  return secrets;
}
