export const discoveryTools = [];
