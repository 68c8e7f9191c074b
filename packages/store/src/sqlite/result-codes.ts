export const resultCodes = {
  busy: 5,
  noMemory: 7,
  corrupt: 11,
  cannotOpen: 14,
  tooBig: 18,
  auth: 23,
  notADatabase: 26,
};

/** The primary result code of an error from `node:sqlite`. */
export function sqliteCode(error: unknown): number | undefined {
  const code = (error as { errcode?: number } | undefined)?.errcode;
  return code === undefined ? undefined : code & 0xff;
}
