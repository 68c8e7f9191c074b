import type { Tool } from "@spangate/core";
import * as topics from "@spangate/tools";

const { sqlTools } = topics;

const otherTools = [
  ...topics.discoveryTools,
  ...topics.resultTools,
  ...topics.traceTools,
  ...topics.annotationTools,
  ...topics.programTools,
  ...topics.promptTools,
  ...topics.datasetTools,
  ...topics.experimentTools,
  ...topics.evaluationTools,
  ...topics.ragTools,
  ...topics.artifactTools,
];

/** All that any tool needs. */
export type AppContext = topics.DiscoveryContext &
  topics.ProgramContext &
  topics.EvaluationContext &
  topics.RagContext &
  topics.ArtifactContext;

export function builtInTools(withSql: boolean): readonly Tool<AppContext>[] {
  return withSql ? [...sqlTools, ...otherTools] : otherTools;
}
