import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { createMock, messageSchema } from "./mock.ts";

const { MOCK_FAULT: fault, MOCK_PIDS: pidsFile, API_TOKEN: token } = process.env;

if (pidsFile) appendFileSync(pidsFile, `${process.pid}\n`);
if (fault === "exits") {
  console.error(`cannot sign in with ${token}`);
  process.exit(3);
}
if (fault === "stubborn" || fault === "silent") {
  process.on("SIGTERM", () => {});
  setTimeout(() => process.exit(), 60_000);
}

const mock = createMock();
let frozen = fault === "silent";
console.log('A banner that is no JSON\n{"level":"info"}');
for await (const line of createInterface({ input: process.stdin })) {
  frozen ||= fault === "freezes" && line.includes('"hang"');
  if (frozen) continue;
  mock.handle(messageSchema.parse(JSON.parse(line)), {
    send: (message) => console.log(JSON.stringify(message)),
    drop() {
      console.error("out of memory");
      process.exit(7);
    },
  });
}
