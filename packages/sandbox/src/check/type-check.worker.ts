// The compiler's client and the parsers run here, so that the server neither waits for them nor keeps their memory.
import { API, type Snapshot } from "typescript/async";
import { createFileSystemWithLib } from "typescript/fs";
import { compile } from "../compile/compile.ts";
import type { Answer, Numbered, Question } from "./finding.ts";
import { inspect } from "./inspect.ts";
import { killGroup } from "./kill-group.ts";

const PROGRAM = "/check/program.ts";
const DECLARATIONS = "/check/tools.d.ts";

const api = new API({ cwd: "/" });
// While one snapshot lives, the compiler keeps its library parsed for the next.
let previous: Snapshot | undefined;

/** The code is checked with its annotations stripped: a wrong one changes nothing that happens. */
async function check({ code, tools }: Question): Promise<Answer> {
  const compiled = compile(code, "check");
  if (!compiled.ok) return { syntaxError: compiled.error, findings: [] };
  if (!tools) return { findings: [] };
  const snapshot = await api.createSnapshot({
    fileSystem: createFileSystemWithLib([
      [PROGRAM, compiled.source],
      [DECLARATIONS, tools.declarations],
    ]),
    createPrograms: [
      {
        rootFiles: [PROGRAM, DECLARATIONS],
        compilerOptions: { lib: ["lib.esnext.d.ts"], types: [], strict: false, skipLibCheck: true, noEmit: true },
      },
    ],
  });
  const diagnostics = await snapshot.operation.createdPrograms[0].getSemanticDiagnostics(PROGRAM);
  void previous?.dispose();
  previous = snapshot;
  return { findings: inspect(compiled.source, diagnostics, tools.names) };
}

process.on("disconnect", () => killGroup(process.pid));
process.on("message", async (question: Numbered<Question>) => {
  const reply: Numbered<Answer> = { id: question.id, ...(await check(question)) };
  process.send?.(reply);
});
