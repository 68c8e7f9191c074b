export const traceTools = [];
