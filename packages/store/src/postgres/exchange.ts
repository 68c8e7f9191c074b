import type pg from "pg";

export interface Step {
  readonly text: string;
  readonly values?: readonly (string | number | boolean | null)[];
  /** Reads the step's cursor this far and no further. */
  readonly maxRows?: number;
  /** Gets each row as it arrives, as text, with the type of each column. May throw to fail the exchange. */
  readonly onRow?: (cells: (string | null)[], types: readonly number[]) => void;
}

/**
 * Sends several statements in one round trip, each through its own portal, and keeps no row.
 * The extended protocol takes one statement a step, so none can carry a second.
 */
export function exchange(client: pg.PoolClient, steps: readonly Step[]): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  let current = 0;
  let types: number[] = [];
  const next = (): void => void current++;
  client.query({
    submit(connection: pg.Connection): void {
      connection.stream.cork();
      for (const { text, values = [], maxRows = 0, onRow } of steps) {
        connection.parse({ name: "", text, types: [] }, true);
        connection.bind({ values: values.map((value) => (value === null ? null : String(value))) }, true);
        if (onRow) connection.describe({ type: "P" }, true);
        connection.execute({ rows: maxRows as unknown as string }, true);
      }
      connection.sync();
      connection.stream.uncork();
    },
    handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
      types = fields.map((field) => field.dataTypeID);
    },
    handleDataRow({ fields }: { fields: (string | null)[] }): void {
      try {
        steps[current]?.onRow?.(fields, types);
      } catch (error) {
        current = steps.length;
        reject(error);
      }
    },
    handleCommandComplete: next,
    handlePortalSuspended: next,
    handleEmptyQuery: next,
    handleError: reject,
    handleReadyForQuery: () => resolve(),
  } as pg.Submittable);
  return promise;
}
