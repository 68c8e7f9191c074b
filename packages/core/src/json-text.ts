/** A tool's result that is JSON text already, so that large results reach the sandbox without being parsed on the way. */
export class JsonText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function toJsonText(result: unknown): string {
  return result instanceof JsonText ? result.text : (JSON.stringify(result) ?? "null");
}

export function toValue(result: unknown): unknown {
  return result instanceof JsonText ? JSON.parse(result.text) : result;
}
