import { hash, randomBytes } from "node:crypto";

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

/** What is stored in a secret's place. A fast hash is enough, since 256 random bits cannot be guessed. */
export function digestOf(secret: string): string {
  return hash("sha256", secret, "base64url");
}
