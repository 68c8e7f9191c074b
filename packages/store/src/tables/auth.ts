import type { Role } from "@spangate/core";
import { column, type Tables } from "../table.ts";

const { id, integer, text, boolean, time, now, json } = column;

const secret = { area: "auth", origin: "state", hidden: true } as const;

const rights = {
  id: text("the caller's id"),
  name: text(),
  role: text<Role>(),
  projects: json<readonly string[]>("null for all").nullable(),
  created_at: now(),
};

export const authTables = {
  api_keys: {
    ...secret,
    note: "API keys, each known only by its SHA-256.",
    columns: { ...rights, digest: text(), expires_at: time().nullable(), revoked_at: time().nullable() },
  },
  users: {
    ...secret,
    note: "People who sign in with a password.",
    columns: { ...rights, password_hash: text(), disabled: boolean().defaulted() },
  },
  browser_sessions: {
    ...secret,
    note: "Signed-in browsers, each known by the SHA-256 of its cookie.",
    columns: { digest: text(), user_id: text(), expires_at: time() },
  },
  oauth_records: {
    ...secret,
    note: "The OAuth server's clients, grants, codes and tokens, each known by the SHA-256 of its id.",
    columns: {
      id: id(),
      model: text(),
      digest: text(),
      payload: text("JSON"),
      grant_id: text().nullable(),
      user_id: text().nullable(),
      anonymous: boolean("made without a credential, and not yet part of any user's consent"),
      consumed: boolean().defaulted(),
      expires_at: time().nullable(),
    },
  },
  auth_secrets: {
    ...secret,
    note: "The signing keys that replicas share.",
    columns: { name: text(), value: text() },
  },
  auth_attempts: {
    ...secret,
    note: "Recent sign-ins and registrations, counted for rate limits.",
    columns: { digest: text(), count: integer(), expires_at: time() },
  },
} satisfies Tables;
