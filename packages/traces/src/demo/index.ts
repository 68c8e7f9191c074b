export { type GeneratedTrace, type GenerateOptions, generateTraces } from "./generate.ts";
