import { fileTools } from "./file-tools.ts";
import { storeTools } from "./store-tools.ts";

export type * from "./context.ts";
export { findFile, formatOfName, type RagFile, removeFile } from "./files.ts";
export { ragJobs } from "./jobs.ts";
export { createRetriever } from "./search/search.ts";
export type { RagStore } from "./stores.ts";

export const ragTools = [...storeTools, ...fileTools];
