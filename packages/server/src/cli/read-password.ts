import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { ToolError } from "@spangate/core";

/** From a pipe, or typed twice unseen. An argument would show in the process list and the shell's history. */
export async function readPassword(): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/[\r\n]+$/, "");
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() });
  using terminal = createInterface({ input: process.stdin, output: unseen, terminal: true });
  const lines = terminal[Symbol.asyncIterator]();
  async function ask(prompt: string): Promise<string> {
    process.stderr.write(prompt);
    const { done, value } = await lines.next();
    process.stderr.write("\n");
    if (done) throw new ToolError("cancelled", "No password was given, so nothing changed.");
    return value;
  }
  const password = await ask("Password: ");
  if (password !== (await ask("Again: "))) throw new ToolError("invalid_input", "The two passwords differ.");
  return password;
}
