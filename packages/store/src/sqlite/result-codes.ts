export const resultCodes = { busy: 5, noMemory: 7, ioError: 10, full: 13, tooBig: 18 };

/** The primary result code of an error from `node:sqlite`. */
export function sqliteCode(error: unknown): number | undefined {
  const code = (error as { errcode?: number } | undefined)?.errcode;
  return code === undefined ? undefined : code & 0xff;
}

const CONSTRAINT_FOREIGN_KEY = 787;

export const isForeignKeyFailure = (error: unknown): boolean =>
  (error as { errcode?: number } | undefined)?.errcode === CONSTRAINT_FOREIGN_KEY;
