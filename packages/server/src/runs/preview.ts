import { type JsonView, viewJson } from "./json-view.ts";

class OverBudget extends Error {}

const DEPTHS = [12, 6, 4, 3, 2, 1, 0];
const MOST_FIELDS = 40;

/**
 * The most of a value's JSON that fits the budget, as valid JSON of the same shape.
 * Every cut leaves a marker that starts with "…" and gives the true count.
 */
export function preview(json: string, budgetBytes: number): string {
  const outline = createOutline(json, budgetBytes);
  const attempt = (items: number, depth: number): string | undefined => {
    try {
      return write(json, outline, { items, depth, budgetBytes });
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

interface Members {
  /** Offsets of as many as could ever be shown. */
  readonly values: number[];
  readonly keys: number[];
  count: number;
}

/** What the attempts ask of the value at an offset, each worked out once. */
interface Outline extends Pick<JsonView, "textAt"> {
  string(at: number): string;
  members(at: number): Members;
  fields(at: number): string;
}

function remembered<Value>(compute: (at: number) => Value): (at: number) => Value {
  const known = new Map<number, Value>();
  return (at) => {
    if (!known.has(at)) known.set(at, compute(at));
    return known.get(at) as Value;
  };
}

function createOutline(json: string, mostMembers: number): Outline {
  const view = viewJson(json);
  return {
    textAt: view.textAt,
    string: remembered((at) => JSON.parse(view.textAt(at))),
    fields: remembered((at) => fieldList(json, view, at)),
    members: remembered((at) => {
      const members: Members = { values: [], keys: [], count: 0 };
      view.forEach(at, (value, key) => {
        if (members.count++ >= mostMembers) return;
        members.values.push(value);
        if (key !== undefined) members.keys.push(key);
      });
      return members;
    }),
  };
}

/** The fields of all the items, since those that are left out may have more than the ones shown. */
function fieldList(json: string, view: JsonView, list: number): string {
  const fields = new Set<string>();
  const add = (_value: number, key: number | undefined): void => {
    if (fields.size <= MOST_FIELDS) fields.add(view.textAt(key as number));
  };
  view.forEach(list, (item) => {
    if (json[item] === "{" && fields.size <= MOST_FIELDS) view.forEach(item, add);
  });
  const shown = [...fields].slice(0, MOST_FIELDS).map((field) => JSON.parse(field).slice(0, 60));
  return fields.size === 0
    ? ""
    : `, with the fields ${shown.join(", ")}${fields.size > MOST_FIELDS ? " and more" : ""}`;
}

interface Cut {
  /** Items kept of each array. Strings and objects keep more in step with it. */
  readonly items: number;
  readonly depth: number;
  readonly budgetBytes: number;
}

function write(json: string, outline: Outline, cut: Cut): string {
  const characters = 60 + 20 * cut.items;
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

  function putContainer(at: number, depth: number): void {
    const isList = json[at] === "[";
    const { values, keys, count } = outline.members(at);
    const kept = values.slice(0, depth === 0 ? 0 : isList ? cut.items : 40 + 2 * cut.items);
    put(isList ? "[" : "{");
    kept.forEach((value, index) => {
      if (index > 0) put(",");
      if (!isList) {
        putString(outline.string(keys[index] as number));
        put(":");
      }
      putValue(value, depth - 1);
    });
    if (kept.length < count) {
      if (kept.length > 0) put(",");
      put(isList ? JSON.stringify(`… ${count} items in all${outline.fields(at)}`) : `"…":"${count} fields in all"`);
    }
    put(isList ? "]" : "}");
  }

  function putValue(at: number, depth: number): void {
    if (json[at] === '"') putString(outline.string(at));
    else if (json[at] === "[" || json[at] === "{") putContainer(at, depth);
    else put(outline.textAt(at));
  }

  putValue(0, cut.depth);
  return text;
}
