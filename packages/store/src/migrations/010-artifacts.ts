import type { Schema } from "../migration.ts";

export async function up(_schema: Schema): Promise<void> {}
