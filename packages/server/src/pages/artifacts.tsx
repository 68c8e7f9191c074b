import { bytes, link, moment } from "./format.ts";
import { Badge, Empty, Heading, Pager } from "./parts/blocks.tsx";
import { Table } from "./parts/table.tsx";
import type { Page } from "./visit.ts";

const A_PAGE = 50;

interface Artifact {
  readonly id: string;
  readonly title: string | null;
  readonly artifact_type: string;
  readonly source: string;
  readonly size_bytes: number;
  readonly created_at: string;
  readonly expires_at: string | null;
}

export const artifactsPage: Page = async ({ call, query }) => {
  const offset = Number(query.offset ?? 0);
  const found = await call<Artifact[]>("listArtifacts", { limit: A_PAGE + 1, offset });
  const body = (
    <>
      <Heading title="Artifacts" about="Reports and documents that agents made or uploaded." />
      {found.length === 0 ? (
        <Empty title="No artifacts yet">
          A program saves one with <code>uploadArtifact</code>. The{" "}
          <a href="/playground?example=report">report example</a> in the playground shows how.
        </Empty>
      ) : (
        <Table
          rows={found.slice(0, A_PAGE)}
          columns={[
            { title: "Title", look: "fill", cell: ({ id, title }) => <a href={`/artifacts/${id}`}>{title || id}</a> },
            { title: "Type", cell: ({ artifact_type }) => <Badge>{artifact_type}</Badge> },
            { title: "Source", cell: ({ source }) => source },
            { title: "Size", look: "number", cell: ({ size_bytes }) => bytes(size_bytes) },
            { title: "Created (UTC)", look: "muted", cell: ({ created_at }) => moment(created_at) },
            {
              title: "Expires (UTC)",
              look: "muted",
              cell: ({ expires_at }) => (expires_at ? moment(expires_at) : "never"),
            },
          ]}
        />
      )}
      <Pager
        first={offset > 0 && "/artifacts"}
        next={found.length > A_PAGE && link("/artifacts", { offset: offset + A_PAGE })}
      />
    </>
  );
  return { title: "Artifacts", body };
};
