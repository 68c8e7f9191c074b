import type { Store } from "@spangate/store";
import { refundAttempt, spendAttempt } from "./attempts.ts";
import { liveUsers } from "./callers.ts";
import { matchesPassword } from "./passwords.ts";
import type { Proof } from "./sessions.ts";
import { userName } from "./users.ts";

export type Refusal = "wrong" | "too many" | "busy";

export type PasswordCheck = (name: string, password: string, address: string) => Promise<Proof | Refusal>;

const MOST_WAITING = 32;

/** Hashes one password at a time, so that strangers can take at most one core and 32 MB. */
export function createPasswordCheck(store: Store): PasswordCheck {
  let turn: Promise<unknown> = Promise.resolve();
  let waiting = 0;

  const check: PasswordCheck = async (name, password, address) => {
    // The tight limit is on the pair, so that a stranger at one address cannot lock a user out.
    const allowances = [
      { of: ["sign-in from", address], most: 50 },
      { of: ["sign-in from, as", address, name], most: 10 },
      { of: ["sign-in as", name], most: 50 },
    ];
    if (!(await spendAttempt(store, allowances))) return "too many";
    const user = await liveUsers(store).select("password_hash").where("name", "=", name).executeTakeFirst();
    const matches = turn.then(() => matchesPassword(password, user?.password_hash));
    turn = matches.catch(() => undefined);
    if (!(await matches) || !user) return "wrong";
    await refundAttempt(store, allowances);
    return { id: user.id, password_hash: user.password_hash };
  };

  return async (name, password, address) => {
    if (waiting >= MOST_WAITING) return "busy";
    waiting++;
    return check(userName(name), password, address).finally(() => waiting--);
  };
}
