export const evaluationTools = [];
