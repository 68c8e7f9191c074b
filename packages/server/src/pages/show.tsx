import { publicError } from "@spangate/core";
import { statusOf } from "../http-status.ts";
import { pendingApprovals } from "../runs/approvals.ts";
import { Layout, type Section, sendPage } from "./layout.tsx";
import { Failure, Heading } from "./parts/blocks.tsx";
import type { Page, Visit } from "./visit.ts";

/** Puts a page, or the reason that it failed, into the layout. */
export async function showPage(
  page: Page,
  section: Section,
  request: Pick<Visit, "app" | "surface" | "c">,
): Promise<Response> {
  const { app, c } = request;
  const caller = c.get("caller");
  const frame = { section, person: c.get("person") };
  try {
    const view = await page({
      ...request,
      caller,
      query: Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== "")),
      call: (tool, input) => app.call(tool, input, { caller, signal: c.req.raw.signal }),
    });
    if (view instanceof Response) return view;
    const waiting = (await pendingApprovals(app.store, caller)).length;
    return await sendPage(
      c,
      <Layout {...frame} title={view.title} waiting={waiting}>
        {view.body}
      </Layout>,
    );
  } catch (thrown) {
    const error = publicError(thrown, app.log);
    const failure = (
      <Layout {...frame} title={section}>
        <Heading title={section} />
        <Failure error={error} />
      </Layout>
    );
    return sendPage(c, failure, { status: statusOf(error) });
  }
}
