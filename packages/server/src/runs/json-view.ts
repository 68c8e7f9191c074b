const [SPACE, QUOTE, BACKSLASH, COMMA] = [0x20, 0x22, 0x5c, 0x2c];
const opens = (code: number): boolean => code === 0x5b || code === 0x7b;
const closes = (code: number): boolean => code === 0x5d || code === 0x7d;

/** The ends of lists and objects are remembered from this size, and to this depth, so that few are scanned twice. */
const REMEMBERED_CHARACTERS = 4096;
const REMEMBERED_DEPTH = 16;

/** The offset after the string that starts at `start`. */
export function stringEnd(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (json.charCodeAt(before) === BACKSLASH) before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return json.length;
}

/** Reads JSON in place, a value being its offset. Parsed, 32 MB can be ten million objects and take a gigabyte. */
export interface JsonView {
  textAt(value: number): string;
  /** Visits a list's items, or an object's values with their keys. */
  forEach(container: number, visit: (value: number, key: number | undefined) => void): void;
}

export function viewJson(json: string): JsonView {
  const ends = new Map<number, number>();
  const starts: number[] = [];

  function containerEnd(start: number): number {
    let depth = 0;
    let at = start;
    do {
      const code = json.charCodeAt(at);
      if (opens(code) && depth++ < REMEMBERED_DEPTH) starts[depth - 1] = at;
      at = code === QUOTE ? stringEnd(json, at) : at + 1;
      if (closes(code) && --depth < REMEMBERED_DEPTH) {
        const opened = starts[depth] as number;
        if (at - opened > REMEMBERED_CHARACTERS) ends.set(opened, at);
      }
    } while (depth > 0 && at < json.length);
    return at;
  }

  function endOf(start: number): number {
    const first = json.charCodeAt(start);
    if (first === QUOTE) return stringEnd(json, start);
    if (opens(first)) return ends.get(start) ?? containerEnd(start);
    let at = start;
    while (at < json.length && json.charCodeAt(at) !== COMMA && !closes(json.charCodeAt(at))) at++;
    return at;
  }

  function nextToken(from: number): number {
    let at = from;
    while (json.charCodeAt(at) <= SPACE) at++;
    return at;
  }

  return {
    textAt: (value) => json.slice(value, endOf(value)),
    forEach(container, visit) {
      if (closes(json.charCodeAt(nextToken(container + 1)))) return;
      const hasKeys = json[container] === "{";
      let at = container;
      do {
        const key = hasKeys ? nextToken(at + 1) : undefined;
        const value = nextToken((key === undefined ? at : nextToken(stringEnd(json, key))) + 1);
        visit(value, key);
        at = nextToken(endOf(value));
      } while (json.charCodeAt(at) === COMMA);
    },
  };
}
