import { startTestServer } from "@spangate/server/testing";
import { expect, test } from "vitest";

/** The names and parameters by which programs written for other servers call these tools. `!` marks a required one. */
const signatures = `
list-prompts limit
get-prompt prompt_identifier! tag version_id
get-latest-prompt prompt_identifier!
get-prompt-by-identifier prompt_identifier!
get-prompt-version prompt_version_id!
upsert-prompt name! template! description model_provider model_name temperature
list-prompt-versions prompt_identifier! limit
get-prompt-version-by-tag prompt_identifier! tag_name!
list-prompt-version-tags prompt_version_id! limit
add-prompt-version-tag prompt_version_id! name! description
list-datasets limit
get-dataset dataset_id dataset_name
get-dataset-examples dataset_id dataset_name version_id splits
get-dataset-experiments dataset_id dataset_name limit
add-dataset-examples dataset_name examples!
list-experiments-for-dataset dataset_id dataset_name limit
get-experiment-by-id experiment_id!
list-projects limit cursor include_experiment_projects
get-project project_identifier!
list-traces project_identifier limit since last_n_minutes include_annotations
get-trace trace_id! project_identifier include_annotations
get-spans project_identifier start_time end_time trace_ids parent_id names span_kinds status_codes cursor limit include_annotations
get-span-annotations span_ids project_identifier include_annotation_names exclude_annotation_names cursor limit
list-sessions project_identifier limit order
get-session session_identifier! include_annotations
list-annotation-configs limit
list_models
run_comparison prompt! models! system_prompt_id store_id params
poll_job job_id!
get_comparison comparison_id!
list_comparisons limit
run_evaluation prompt! models! expected_output rubric_id store_id params
list_evaluations limit
create_benchmark name! prompt! models! expected_output rubric_id store_id schedule thresholds
list_benchmarks
get_benchmark suite_id!
update_benchmark suite_id! models thresholds
delete_benchmark suite_id!
trigger_benchmark_run suite_id!
list_benchmark_runs suite_id! limit
get_benchmark_run run_id!
delete_benchmark_run run_id!
list_rag_stores
create_rag_store name! store_type
get_rag_store store_id!
delete_rag_store store_id! confirmed_name
list_files
delete_file file_id!
phoenix_list_agents
phoenix_invoke_agent agent_id! inputs! params
phoenix_get_run_status run_id!
phoenix_get_artifact artifact_id run_id
phoenix_upload_artifact content! artifact_type title expires_at
phoenix_list_artifacts artifact_type source run_id limit offset
describeSqlSchema area tables detail search
executeSql sql! params row_limit validate_only`
  .trim()
  .split("\n")
  .map((line) => line.split(" "));

test("each tool answers to its original name, takes its parameters, and requires no others", async () => {
  await using server = await startTestServer();
  const faults = [];
  for (const [name, ...parameters] of signatures) {
    const { inputSchema } = await server.app.catalog.resolve(name, new AbortController().signal);
    const { properties = {}, required = [] } = inputSchema;
    const lacking = parameters.map((each) => each.replace("!", "")).filter((each) => !(each in properties));
    const demanded = required.filter((each) => !parameters.includes(`${each}!`));
    if (lacking.length + demanded.length > 0) faults.push({ name, lacking, demanded });
  }
  expect(faults).toEqual([]);
  const code = `return [await callTool("list-prompts", {}), await callTool("phoenix_list_artifacts"), await callTool("listFiles")]`;
  expect(await server.value(code)).toEqual([[], [], []]);
});
