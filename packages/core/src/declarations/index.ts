export { declareTools } from "./declare-tools.ts";
export { type MountedTool, spellingOf } from "./paths.ts";
export { signatureOf } from "./signature.ts";
export { isIdentifier } from "./syntax.ts";
