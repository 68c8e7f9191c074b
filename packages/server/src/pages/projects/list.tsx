import { count, link, moment } from "../format.ts";
import { Empty, Heading, Pager } from "../parts/blocks.tsx";
import { Table } from "../parts/table.tsx";
import type { Page } from "../visit.ts";

export interface Project {
  readonly name: string;
  readonly description: string | null;
  readonly trace_count: number;
  readonly first_trace_at: string | null;
  readonly last_trace_at: string | null;
}

export const projectsPage: Page = async ({ c, call, query: { cursor } }) => {
  const { projects, nextCursor } = await call<{ projects: Project[]; nextCursor: string | null }>("listProjects", {
    cursor,
  });
  const body = (
    <>
      <Heading title="Projects" about="The traces of each application." />
      {projects.length === 0 ? (
        <Empty title="No traces yet">
          Point an OpenTelemetry exporter at <code>{c.get("origin")}/v1/traces</code>, load files with{" "}
          <code>spangate import</code>, or look around synthetic ones with <code>spangate serve --demo</code>.
        </Empty>
      ) : (
        <Table
          rows={projects}
          columns={[
            {
              title: "Project",
              look: "fill",
              cell: ({ name, description }) => (
                <>
                  <a href={link("/project", { name })}>
                    <strong>{name}</strong>
                  </a>{" "}
                  <span class="muted">{description}</span>
                </>
              ),
            },
            { title: "Traces", look: "number", cell: (project) => count(project.trace_count) },
            { title: "First trace (UTC)", look: "muted", cell: (project) => moment(project.first_trace_at) },
            { title: "Latest trace (UTC)", look: "muted", cell: (project) => moment(project.last_trace_at) },
          ]}
        />
      )}
      <Pager first={cursor && "/projects"} next={nextCursor && link("/projects", { cursor: nextCursor })} />
    </>
  );
  return { title: "Projects", body };
};
