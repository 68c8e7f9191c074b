import type { Child } from "hono/jsx";
import type { Html } from "../layout.tsx";

export interface Column<Row> {
  readonly title: string;
  /** `fill` takes the room that is left and cuts its text; `wrap` shows all of it. */
  readonly look?: "number" | "fill" | "wrap" | "muted";
  cell(row: Row): Child;
}

export function Table<Row>({
  columns,
  rows,
}: {
  columns: readonly (Column<NoInfer<Row>> | false)[];
  rows: readonly Row[];
}): Html {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {shown.map(({ title, look }) => (
              <th scope="col" class={look}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {shown.map(({ cell, look }) => (
                <td class={look}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
