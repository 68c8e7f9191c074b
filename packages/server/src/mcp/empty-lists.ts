import { ProtocolError, ProtocolErrorCode, ResourceNotFoundError, type Server } from "@modelcontextprotocol/server";

/** Nothing is offered under these. Some clients, and the conformance suite, ask for them regardless and take an error for a fault. */
export const emptyCapabilities = { prompts: {}, resources: {}, logging: {} };

export function serveEmptyLists(server: Server): void {
  server.setRequestHandler("prompts/list", () => ({ prompts: [] }));
  server.setRequestHandler("resources/list", () => ({ resources: [] }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("prompts/get", ({ params }) => {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown prompt: ${params.name}`);
  });
  server.setRequestHandler("resources/read", ({ params }) => {
    throw new ResourceNotFoundError(params.uri);
  });
}
