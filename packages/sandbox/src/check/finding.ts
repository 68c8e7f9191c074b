import type { ProgramError } from "../run.ts";

/** What the type check saw in a program. The server, which has the tools, decides what each one means. */
export type Finding = { readonly line: number } /** `called` unless the program is only trying whether it can be. */ & (
  | { readonly kind: "name"; readonly name: string; readonly called: boolean }
  /** A value is used in a way that its type does not allow. It is exposed only if that is sure to fail. */
  | { readonly kind: "misuse"; readonly message: string }
  /** `uncaught` is like `exposed`, but holds in a branch too. */
  | { readonly kind: "call"; readonly tool: string; readonly args: Arguments; readonly uncaught: boolean }
) & {
    /** Whether it lies on the program's main path, where nothing would catch its failure. */
    readonly exposed: boolean;
  };

export type KeyPath = readonly (string | 0)[];

export type Arguments =
  | { readonly known: "all"; readonly values: readonly unknown[] }
  /** One object. `values` holds its literal properties, and a sample of each that the compiler found to be of a wrong type. */
  | {
      readonly known: "keys";
      readonly keys: readonly string[];
      readonly values: Readonly<Record<string, unknown>>;
      readonly mayHaveMore: boolean;
      /** The way to each key of an object further in, where 0 stands for any item of an array. */
      readonly innerKeys: readonly KeyPath[];
    }
  | { readonly known: "nothing" };

export interface Question {
  readonly code: string;
  /** Without these the code is only parsed. `names` are the global functions that are tools. */
  readonly tools?: { readonly declarations: string; readonly names: readonly string[] };
}

export interface Answer {
  readonly syntaxError?: ProgramError;
  readonly findings: readonly Finding[];
}

export type Numbered<Message> = Message & { readonly id: number };

/** The part of the compiler's diagnostic that is used. */
export interface Diagnostic {
  readonly pos: number;
  readonly code: number;
  readonly text: string;
}
