export const annotationTools = [];
