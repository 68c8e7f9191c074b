export { readExampleFile } from "./read.ts";
export { writeExampleFile } from "./write.ts";
