import type { Replica } from "../../evaluations/testing/replicas.ts";
import type { RagFile } from "../files.ts";

/** Uploads a file, and gives its record once it is ready or has failed. */
export async function upload(app: Replica, store_id: string, name: string, content: string | Buffer): Promise<RagFile> {
  const body = typeof content === "string" ? { content } : { content: content.toString("base64"), encoding: "base64" };
  const { file_id, job_id } = await app.call("uploadFile", { store_id, name, ...body });
  if (job_id) await app.call("pollJob", { job_id, wait_ms: 60_000 });
  return (await app.call("listFiles", { store_id })).find((file: RagFile) => file.file_id === file_id);
}

/** A new store with these files, by name. Gives its id. */
export async function filledStore(
  app: Replica,
  files: Readonly<Record<string, string | Buffer>>,
  store_type = "general",
): Promise<string> {
  const { store_id } = await app.call("createRagStore", { name: "Handbook", store_type });
  for (const [name, content] of Object.entries(files)) await upload(app, store_id, name, content);
  return store_id;
}
