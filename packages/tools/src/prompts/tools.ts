export const promptTools = [];
