import type { Migration } from "../migration.ts";
import { up as telemetry } from "./001-telemetry.ts";
import { up as programs } from "./002-programs.ts";
import { up as savedPrograms } from "./003-saved-programs.ts";
import { up as gateway } from "./004-gateway.ts";
import { up as prompts } from "./005-prompts.ts";
import { up as datasets } from "./006-datasets.ts";
import { up as jobs } from "./007-jobs.ts";
import { up as evaluations } from "./008-evaluations.ts";
import { up as rag } from "./009-rag.ts";
import { up as artifacts } from "./010-artifacts.ts";
import { up as auth } from "./011-auth.ts";
import { up as copies } from "./012-copies.ts";

/** In the order that they run. */
export const migrations: Readonly<Record<string, Migration>> = {
  "001-telemetry": telemetry,
  "002-programs": programs,
  "003-saved-programs": savedPrograms,
  "004-gateway": gateway,
  "005-prompts": prompts,
  "006-datasets": datasets,
  "007-jobs": jobs,
  "008-evaluations": evaluations,
  "009-rag": rag,
  "010-artifacts": artifacts,
  "011-auth": auth,
  "012-copies": copies,
};
