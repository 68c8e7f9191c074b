export const programTools = [];
