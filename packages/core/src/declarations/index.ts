export { declareTools } from "./declare-tools.ts";
export { type MountedTool, spellingOf } from "./paths.ts";
export { follow as followRef, isSchema, type Schema } from "./schema.ts";
export { signatureOf } from "./signature.ts";
export { comment as docComment, isIdentifier, shorten } from "./syntax.ts";
