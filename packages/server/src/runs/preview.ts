class OverBudget extends Error {}

const DEPTHS = [12, 6, 4, 3, 2, 1, 0];

/**
 * The most of a JSON value that fits the budget, as valid JSON of the same shape.
 * Every cut leaves a marker that starts with "…" and gives the true count.
 */
export function preview(value: unknown, budgetBytes: number): string {
  const fieldsOf = new Map<unknown[], string>();
  const attempt = (items: number, depth: number): string | undefined => {
    try {
      return write(value, { items, depth, budgetBytes, fieldsOf });
    } catch (error) {
      if (error instanceof OverBudget) return undefined;
      throw error;
    }
  };
  for (const depth of DEPTHS) {
    let best = attempt(1, depth);
    if (best === undefined) continue;
    for (let low = 1, high = budgetBytes; low < high; ) {
      const items = Math.ceil((low + high) / 2);
      const text = attempt(items, depth);
      if (text === undefined) high = items - 1;
      else [low, best] = [items, text];
    }
    return best;
  }
  return '"…"';
}

interface Cut {
  /** Items kept of each array. Strings and objects keep more in step with it. */
  readonly items: number;
  readonly depth: number;
  readonly budgetBytes: number;
  readonly fieldsOf: Map<unknown[], string>;
}

function write(root: unknown, cut: Cut): string {
  const characters = 60 + 20 * cut.items;
  const keys = 40 + 2 * cut.items;
  let text = "";
  let bytes = 0;
  const put = (part: string): void => {
    bytes += Buffer.byteLength(part);
    if (bytes > cut.budgetBytes) throw new OverBudget();
    text += part;
  };
  const putString = (value: string): void =>
    put(
      JSON.stringify(
        value.length > characters
          ? `${value.slice(0, characters).toWellFormed()}… ${value.length} characters in all`
          : value,
      ),
    );

  const visit = (value: unknown, depth: number): void => {
    if (typeof value === "string") putString(value);
    else if (value === null || typeof value !== "object") put(JSON.stringify(value));
    else if (Array.isArray(value)) {
      const kept = value.slice(0, depth > 0 ? cut.items : 0);
      put("[");
      kept.forEach((item, index) => {
        if (index > 0) put(",");
        visit(item, depth - 1);
      });
      if (kept.length < value.length) {
        if (!cut.fieldsOf.has(value)) cut.fieldsOf.set(value, fieldList(value));
        put(
          `${kept.length > 0 ? "," : ""}${JSON.stringify(`… ${value.length} items in all${cut.fieldsOf.get(value)}`)}`,
        );
      }
      put("]");
    } else {
      const names = Object.keys(value);
      const kept = names.slice(0, depth > 0 ? keys : 0);
      put("{");
      kept.forEach((name, index) => {
        if (index > 0) put(",");
        putString(name);
        put(":");
        visit(Reflect.get(value, name), depth - 1);
      });
      if (kept.length < names.length) put(`${kept.length > 0 ? "," : ""}"…":"${names.length} fields in all"`);
      put("}");
    }
  };
  visit(root, cut.depth);
  return text;
}

const MOST_FIELDS = 40;

/** The fields of all the items, since those that are left out may have more than the ones shown. */
function fieldList(items: readonly unknown[]): string {
  const fields = new Set<string>();
  for (const item of items) {
    if (item !== null && typeof item === "object" && !Array.isArray(item)) for (const field in item) fields.add(field);
    if (fields.size > MOST_FIELDS) break;
  }
  const shown = [...fields].slice(0, MOST_FIELDS).map((field) => field.slice(0, 60));
  return fields.size === 0
    ? ""
    : `, with the fields ${shown.join(", ")}${fields.size > MOST_FIELDS ? " and more" : ""}`;
}
