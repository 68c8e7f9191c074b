import { agentTools } from "./agent-tools.ts";
import { documentTools } from "./artifact-tools.ts";

export type * from "./context.ts";
export { readArtifact } from "./records.ts";
export { agentJobs } from "./runs.ts";

export const artifactTools = [...agentTools, ...documentTools];
