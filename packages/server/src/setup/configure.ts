import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { messageOf, ToolError } from "@spangate/core";
import { type Client, type Entry, type HttpTarget, type Machine, type StdioTarget, serverName } from "./clients.ts";
import { type Format, isEntry, jsonFormat, tomlFormat } from "./formats.ts";
import { openTextFile } from "./text-file.ts";

export interface Plan {
  readonly change: "add" | "update" | "none";
  /** Our entry alone, in the file's format. The rest of the file may hold secrets, so it is never shown. */
  readonly entryText: string;
  apply(): Promise<void>;
}

/** The user's file for this client, or the project's when its folder is given. */
export function configFile(client: Client, machine: Machine, projectFolder?: string): string {
  const file = projectFolder ? join(projectFolder, client.projectFile) : client.userFile(machine);
  return client.readsJsonc && existsSync(`${file}c`) ? `${file}c` : file;
}

/** Keys that say how to reach a server. Credentials among them must not follow an entry to another one. */
const connectionKey = /^(type|url|httpUrl|command|args|cwd|env\w*|\w*headers|auth|oauth|bearer_token\w*)$/;

function overlay(old: Entry, wanted: Entry): Entry {
  const merged = { ...old };
  for (const [key, value] of Object.entries(wanted)) {
    const before = old[key];
    merged[key] = isEntry(before) && isEntry(value) ? overlay(before, value) : value;
  }
  return merged;
}

/** What the user added to the entry, such as a timeout, stays. */
function updated(old: unknown, wanted: Entry): Entry {
  if (!isEntry(old)) return wanted;
  const sameServer = (old.httpUrl ?? old.url) === wanted.url;
  const kept = Object.entries(old).filter(([key]) => sameServer || !connectionKey.test(key));
  return overlay(Object.fromEntries(kept), wanted);
}

function attempt<Value>(problem: string, step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    throw new ToolError(
      "invalid_input",
      `${problem}: ${messageOf(error)}.`,
      "Mend it and run this again. It was not changed.",
    );
  }
}

function read(format: Format, text: string, section: string): { document: Entry; servers: Entry } {
  const document = format.parse(text);
  if (!isEntry(document)) throw new Error("it does not hold an object");
  const servers = document[section] ?? {};
  if (!isEntry(servers)) throw new Error(`its "${section}" is not an object of servers by name`);
  return { document, servers };
}

export async function planSetup(client: Client, path: string, target: HttpTarget | StdioTarget): Promise<Plan> {
  const { section, title } = client;
  const format = path.endsWith(".toml") ? tomlFormat : jsonFormat;
  const wanted = "url" in target ? client.http(target) : client.stdio(target);
  const entryText = format.edit("", {}, { [section]: { [serverName]: wanted } }).trim();

  const file = await openTextFile(path);
  const { document, servers } = attempt(`${path} is not the ${format.name} that ${title} reads`, () =>
    read(format, file.text, section),
  );
  const after = { ...document, [section]: { ...servers, [serverName]: updated(servers[serverName], wanted) } };
  if (isDeepStrictEqual(document, after)) return { change: "none", entryText, apply: async () => undefined };

  const edited = attempt(`${path} cannot be edited safely`, () => {
    const text = format.edit(file.text, document, after);
    if (isDeepStrictEqual(format.parse(text), after)) return text;
    throw new Error(`the result would read differently, as when "${section}" or "${serverName}" is there twice`);
  });
  return { change: serverName in servers ? "update" : "add", entryText, apply: () => file.save(edited) };
}
