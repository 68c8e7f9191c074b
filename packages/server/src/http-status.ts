import type { ErrorCode, ToolError } from "@spangate/core";
import type { ContentfulStatusCode } from "hono/utils/http-status";

const statuses: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  limit: 413,
  internal: 500,
  unavailable: 503,
};

export const statusOf = ({ code }: ToolError): ContentfulStatusCode => statuses[code] ?? 400;
