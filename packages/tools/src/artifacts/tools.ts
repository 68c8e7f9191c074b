export const artifactTools = [];
