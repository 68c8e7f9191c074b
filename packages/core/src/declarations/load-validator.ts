/** Checking values against JSON Schema takes a large library, which most processes never need. */
export function loadValidator(): Promise<typeof import("./validator.ts")> {
  return import("./validator.ts");
}
