import { expect, test } from "vitest";
import { runCli, spawnServer, testHome } from "../testing/index.ts";

test("a link from another process opens on the server of its store, whatever its port", async () => {
  await using home = await testHome();
  await using server = await spawnServer(home);
  const code = 'return (await uploadArtifact({ content: "Hello", artifact_type: "text" })).url';
  const url = (await runCli(home, ["run", "-e", code])).stdout.trim();
  expect(new URL(url).origin).toBe(server.url);
  expect(await (await fetch(url)).text()).toBe("Hello");
});
