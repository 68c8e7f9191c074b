import { isObject } from "@spangate/core";
import type { Attributes, AttributeValue } from "../span.ts";
import { integerOf, type JsonObject, listOf, messages, objectOf, textOf } from "./json.ts";
import { deeper, doubleValue, integerValue, setAttribute } from "./values.ts";

/** OTLP's list of keys and typed values, or a plain object. */
export function otlpAttributes(pairs: unknown, depth = 0): Attributes {
  if (isObject(pairs)) return plainAttributes(pairs, depth);
  const attributes: Attributes = {};
  for (const { key, value } of messages(pairs, "attributes"))
    setAttribute(attributes, textOf(key), anyValue(value, depth));
  return attributes;
}

function anyValue(value: unknown, depth: number): AttributeValue {
  if (!isObject(value)) return plainValue(value, depth);
  const text = value.stringValue ?? value.string_value ?? value.bytesValue ?? value.bytes_value;
  if (text != null) return plainValue(text, depth);
  const int = value.intValue ?? value.int_value;
  if (int != null) {
    const whole = integerOf(int);
    return whole === undefined ? plainValue(int, depth) : integerValue(whole);
  }
  const double = value.doubleValue ?? value.double_value;
  if (typeof double === "object" && double !== null) return plainValue(double, depth);
  if (double != null) return doubleValue(Number(double));
  const array = value.arrayValue ?? value.array_value;
  if (array != null) return listOf(objectOf(array).values ?? array).map((item) => anyValue(item, deeper(depth)));
  const object = value.kvlistValue ?? value.kvlist_value;
  if (object != null) return otlpAttributes(objectOf(object).values, deeper(depth));
  return plainValue(value.boolValue ?? value.bool_value, depth);
}

function plainAttributes(values: JsonObject, depth = 0): Attributes {
  const attributes: Attributes = {};
  for (const [key, value] of Object.entries(values)) setAttribute(attributes, key, plainValue(value, depth));
  return attributes;
}

/** A value that stands as itself, from JSON or from a Parquet cell. */
export function plainValue(value: unknown, depth = 0): AttributeValue {
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") return doubleValue(value);
  if (typeof value === "bigint") return integerValue(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map((item) => plainValue(item, deeper(depth)));
  return isObject(value) ? plainAttributes(value, deeper(depth)) : null;
}
