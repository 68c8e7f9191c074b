import pg from "pg";
import type { ResultWriter } from "../query/result-writer.ts";

const { builtins } = pg.types;
const textArray = 1009;

/** The type of the items of each array type. */
const itemTypes = new Map<number, number>([
  [199, builtins.JSON],
  [1000, builtins.BOOL],
  [1001, builtins.BYTEA],
  [1005, builtins.INT2],
  [1007, builtins.INT4],
  [textArray, builtins.TEXT],
  [1014, builtins.TEXT],
  [1015, builtins.TEXT],
  [1016, builtins.INT8],
  [1021, builtins.FLOAT4],
  [1022, builtins.FLOAT8],
  [1115, builtins.TIMESTAMP],
  [1182, builtins.DATE],
  [1185, builtins.TIMESTAMPTZ],
  [1187, builtins.INTERVAL],
  [1231, builtins.NUMERIC],
  [3807, builtins.JSONB],
]);

type Items = string | null | Items[];

/** PostgreSQL's text for a value, as JSON text. */
export function encodeCell(writer: ResultWriter, text: string, type: number | undefined, column: number): string {
  switch (type) {
    case builtins.BOOL:
      return String(text === "t");
    case builtins.INT2:
    case builtins.INT4:
    case builtins.INT8:
    case builtins.NUMERIC:
      return writer.exact(text, column);
    case builtins.FLOAT4:
    case builtins.FLOAT8:
      return writer.float(Number(text), column);
    case builtins.TIMESTAMP:
    case builtins.TIMESTAMPTZ:
      return writer.time(text);
    case builtins.JSON:
    case builtins.JSONB:
      return writer.json(text, column);
    case builtins.BYTEA:
      return writer.bytes(text.slice(2), column);
  }
  const itemType = itemTypes.get(type ?? 0);
  if (!itemType) return JSON.stringify(text);
  const encode = (items: Items): string => {
    if (items === null) return "null";
    return Array.isArray(items) ? `[${items.map(encode)}]` : encodeCell(writer, items, itemType, column);
  };
  return encode(pg.types.getTypeParser(textArray as number)(text));
}
