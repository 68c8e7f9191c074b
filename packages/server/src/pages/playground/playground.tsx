import { publicError } from "@spangate/core";
import { readForm } from "../../http/form.ts";
import { writesOf } from "../../runs/present.ts";
import { runOrResume } from "../../runs/run-input.ts";
import type { EndedRun, OpenRun } from "../../runs/runs.ts";
import { ApprovalCall } from "../approvals.tsx";
import { cut, duration, link, plural } from "../format.ts";
import type { Html } from "../layout.tsx";
import { Choices, Code, Failure, Heading, Part } from "../parts/blocks.tsx";
import type { Page, Visit } from "../visit.ts";
import { examples, exampleText, type Language } from "./examples.ts";
import { MOST_ROWS, Result } from "./result.tsx";

const labels: Record<Language, string> = { program: "Program", sql: "SQL" };

const notes = (texts: readonly string[]): Html[] => texts.map((text) => <p class="notice warn">{text}</p>);

async function statementResult({ call }: Visit, sql: string): Promise<Html> {
  const started = performance.now();
  const result = await call<{ notes: string[] }>("executeSql", { sql, row_limit: MOST_ROWS });
  return (
    <Part title="Result" beside={<span class="muted">{duration(performance.now() - started)}</span>}>
      {notes(result.notes)}
      <Result value={result} />
    </Part>
  );
}

function Paused({ id, approval }: OpenRun): Html {
  return (
    <Part title={approval ? "Waiting for approval" : "Still running"}>
      <div class="card stack">
        {approval && <ApprovalCall approval={approval} />}
        <div class="row">
          {approval && (
            <a class="button primary" href="/approvals" target="_blank" rel="noopener">
              Decide in a new tab
            </a>
          )}
          <button type="submit" form="editor" name="resume" value={id}>
            Get the result
          </button>
        </div>
      </div>
    </Part>
  );
}

function Ended({ id, outcome }: EndedRun): Html {
  const writes = writesOf(outcome.calls).filter((write) => write.outcome !== "not_started").length;
  return (
    <Part
      title="Result"
      beside={
        <a href={`/runs/${id}`}>
          {plural(outcome.calls.length, "call")} in {duration(outcome.durationMs)}
        </a>
      }
    >
      {!outcome.ok && <Failure error={outcome.error} />}
      {!outcome.ok &&
        writes > 0 &&
        notes([`Before it failed, the program made ${plural(writes, "call")} that could change something.`])}
      {notes(outcome.notices)}
      {outcome.ok && outcome.json !== undefined && <Result value={JSON.parse(outcome.json)} />}
      {outcome.logs.length > 0 && (
        <div class="card stack">
          <h3>Logs</h3>
          <Code text={cut(outcome.logs.join("\n"), 100_000)} />
        </div>
      )}
    </Part>
  );
}

async function programResult({ app, c, caller }: Visit, code: string, resume: string | undefined): Promise<Html> {
  const run = await runOrResume(app, resume ? { resume } : { code }, "http", caller, c.req.raw.signal);
  if (run.state === "open") return <Paused {...run} />;
  app.audit.recordShown(
    run.id,
    Buffer.byteLength(run.outcome.ok ? (run.outcome.json ?? "") : run.outcome.error.message),
  );
  return <Ended {...run} />;
}

interface Bench {
  readonly language: Language;
  readonly code: string;
  readonly result?: Html;
}

/** A form sends a line break as six bytes, and anything else as at most three for one. */
const MOST_GROWTH = 6;

async function submitted(visit: Visit): Promise<Bench> {
  const { programBytes } = visit.app.limits;
  const form = await readForm(visit.c, programBytes * MOST_GROWTH + 1000, `limits.programBytes (${programBytes})`);
  const { code = "", resume, language } = form;
  const running = language === "sql" ? statementResult(visit, code) : programResult(visit, code, resume);
  const result = await running.catch((thrown) => <Failure error={publicError(thrown, visit.app.log)} />);
  return { language: language === "sql" ? "sql" : "program", code, result };
}

/** A link only ever fills the editor. Running takes a post. */
async function opened({ query }: Visit): Promise<Bench> {
  const example =
    examples.find(({ name }) => name === query.example) ??
    examples.find(({ language }) => language === (query.language ?? "program"));
  return example ? { language: example.language, code: await exampleText(example) } : { language: "program", code: "" };
}

export const playgroundPage: Page = async (visit) => {
  const { language, code, result } = await (visit.c.req.method === "POST" ? submitted(visit) : opened(visit));
  const links = Object.entries(labels).map(([name, label]) => ({
    label,
    href: link("/playground", { language: name }),
  }));
  const body = (
    <>
      <Heading title="Playground" about="Run what an agent would run, with your own permissions and on real data.">
        <Choices label="Language" links={links} current={labels[language]} />
      </Heading>
      <div class="editor">
        <form id="editor" class="stack" method="post" action="/playground">
          <input type="hidden" name="language" value={language} />
          {/* Browsers drop the first line break of a textarea, which would shift the line of an error. */}
          <textarea
            name="code"
            aria-label={labels[language]}
            spellcheck={false}
            autocapitalize="off"
            autofocus={result !== undefined}
            required
          >{`\n${code}`}</textarea>
          <div class="row">
            <button type="submit" class="primary">
              Run
            </button>
            <span class="muted shortcut" hidden>
              or Ctrl+Enter
            </span>
          </div>
        </form>
        <nav class="stack" aria-label="Examples">
          <h2>Examples</h2>
          <ul>
            {examples
              .filter((example) => example.language === language)
              .map(({ name, title }) => (
                <li>
                  <a href={link("/playground", { example: name })}>{title}</a>
                </li>
              ))}
          </ul>
        </nav>
      </div>
      {result}
    </>
  );
  return { title: "Playground", body };
};
