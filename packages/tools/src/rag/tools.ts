export const ragTools = [];
