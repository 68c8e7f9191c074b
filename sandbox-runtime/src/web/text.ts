import type { Ask } from "./services.ts";

const CHUNK_BYTES = 8192;

export function textGlobals(ask: Ask): { TextEncoder: unknown; TextDecoder: unknown } {
  let decoders = 0;

  class TextEncoder {
    readonly encoding = "utf-8";

    encode(text: unknown = ""): Uint8Array {
      const characters = ask("encodeText", String(text));
      const bytes = new Uint8Array(characters.length);
      for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
      return bytes;
    }

    encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
      const bytes = this.encode(text);
      let written = Math.min(bytes.length, target.length);
      while (((bytes[written] ?? 0) & 0xc0) === 0x80) written--;
      target.set(bytes.subarray(0, written));
      return { read: new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(0, written)).length, written };
    }
  }

  class TextDecoder {
    readonly #id = ++decoders;
    readonly encoding: string;
    readonly fatal: boolean;
    readonly ignoreBOM: boolean;

    constructor(label: unknown = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
      this.encoding = ask("encodingOf", String(label));
      this.fatal = fatal;
      this.ignoreBOM = ignoreBOM;
    }

    decode(source: unknown = new Uint8Array(), { stream = false } = {}): string {
      const { encoding, fatal, ignoreBOM } = this;
      return ask("decodeText", this.#id, charactersOf(source), { encoding, fatal, ignoreBOM, stream });
    }
  }

  return { TextEncoder, TextDecoder };
}

function charactersOf(source: unknown): string {
  if (source instanceof ArrayBuffer) return charactersOf(new Uint8Array(source));
  if (!ArrayBuffer.isView(source)) throw new TypeError("decode takes a Uint8Array or an ArrayBuffer.");
  const bytes = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  let characters = "";
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    characters += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK_BYTES));
  }
  return characters;
}
