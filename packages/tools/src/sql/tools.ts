export const sqlTools = [];
