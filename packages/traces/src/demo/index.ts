export { type GeneratedTrace, type GenerateOptions, generateTraces } from "./generate.ts";
export { demoOptions, loadDemo, loadDemoApart } from "./load.ts";
export { type Random, seededRandom } from "./random.ts";
