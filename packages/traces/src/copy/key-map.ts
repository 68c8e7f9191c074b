import { DatabaseSync, type SQLInputValue } from "node:sqlite";

/** Where each row of the source is in the target, for one import. It spills to a nameless file, to bound memory. */
export class KeyMap implements Disposable {
  readonly #database = new DatabaseSync("");
  readonly #statements = this.#database.createTagStore();

  constructor() {
    this.#database.exec(`pragma journal_mode = off;
      create table keys (name text, source, target, primary key (name, source)) without rowid; begin`);
  }

  get(name: string, source: unknown): unknown {
    return this.#statements.get`select target from keys where name = ${name} and source = ${source as SQLInputValue}`
      ?.target;
  }

  set(name: string, source: unknown, target: unknown): void {
    this.#statements.run`replace into keys values (${name}, ${source as SQLInputValue}, ${target as SQLInputValue})`;
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}
