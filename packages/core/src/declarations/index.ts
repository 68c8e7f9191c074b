export { declareTools } from "./declare-tools.ts";
export { loadValidator } from "./load-validator.ts";
export { type Declarable, type MountedTool, pathsOf, spellingOf } from "./paths.ts";
export { follow as followRef, type Schema } from "./schema.ts";
export { signatureOf } from "./signature.ts";
export { isIdentifier, shorten } from "./syntax.ts";
export type { Validate } from "./validator.ts";
