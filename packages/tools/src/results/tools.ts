export const resultTools = [];
