import { randomBytes, type ScryptOptions, scrypt, timingSafeEqual } from "node:crypto";
import { promisify } from "node:util";
import { ToolError } from "@spangate/core";

const SHORTEST = 10;
const LONGEST = 256;

/** 32 MB for each hash. A stored hash carries its own cost, so this can rise. */
const COST = { N: 2 ** 15, r: 8, p: 3 };

function derive(password: string, salt: string, cost: ScryptOptions): Promise<Buffer> {
  // Keyboards differ in how they compose an accent.
  const text = password.normalize("NFKC");
  return promisify<string, string, number, ScryptOptions, Buffer>(scrypt)(text, salt, 32, { ...cost, maxmem: 2 ** 28 });
}

export async function hashPassword(password: string, cost = COST): Promise<string> {
  if (password.length < SHORTEST || password.length > LONGEST || /[\r\n]/.test(password))
    throw new ToolError("invalid_input", `A password is one line of ${SHORTEST} to ${LONGEST} characters.`);
  const salt = randomBytes(16).toString("base64url");
  const hash = await derive(password, salt, cost);
  return JSON.stringify({ ...cost, salt, hash: hash.toString("base64url") });
}

/** With no stored hash it does the same work, so that the time taken does not tell who has an account. */
export async function matchesPassword(password: string, stored: string | undefined): Promise<boolean> {
  const { salt, hash, ...cost } = stored ? JSON.parse(stored) : { ...COST, salt: "" };
  const derived = await derive(password, salt, cost);
  return hash !== undefined && timingSafeEqual(derived, Buffer.from(hash, "base64url"));
}
