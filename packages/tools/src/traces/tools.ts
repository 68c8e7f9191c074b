import { deleteProject, deleteTraces } from "./deletion.ts";
import { getProject, listProjects } from "./projects.ts";
import { getSession, listSessions } from "./sessions.ts";
import { getSpans } from "./spans.ts";
import { getTrace, listTraces } from "./traces.ts";

export const traceTools = [
  listProjects,
  getProject,
  listTraces,
  getTrace,
  getSpans,
  listSessions,
  getSession,
  deleteProject,
  deleteTraces,
];
