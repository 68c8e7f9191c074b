/** Ends the checker together with the compiler that it started, which may be too busy to notice a closed pipe. */
export function killGroup(leader: number): void {
  try {
    // Windows has no groups, and ends a Node process's children with it.
    process.kill(process.platform === "win32" ? leader : -leader, "SIGKILL");
  } catch {
    // They are gone already.
  }
}
