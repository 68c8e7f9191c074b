export * from "./copy-database.ts";
export { notCopied } from "./rules.ts";
