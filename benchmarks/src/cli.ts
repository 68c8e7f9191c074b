import { Command } from "commander";
import { harnessCommand } from "./harness/command.ts";
import { speedCommand } from "./speed/command.ts";

const program = new Command("npm run bench --").description(
  "Benchmarks of the built product, with every answer checked",
);
speedCommand(program);
harnessCommand(program);
await program.parseAsync();
