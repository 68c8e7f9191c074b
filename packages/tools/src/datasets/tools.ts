export const datasetTools = [];
