export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name);
}

/** JSON leaves these two line ends as they are, and TypeScript ends a line at them. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

/** A method named `new` would declare a constructor. */
export function propertyKey(name: string): string {
  return isIdentifier(name) && name !== "new" ? name : literal(name);
}

export function memberAccess(name: string): string {
  return isIdentifier(name) ? `.${name}` : `[${literal(name)}]`;
}

export function shorten(text: string, mostChars: number): string {
  const line = text
    .slice(0, mostChars * 4)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > mostChars ? `${line.slice(0, mostChars).toWellFormed()}…` : line;
}

/** One line that no text can end early, nor turn into a directive such as `@ts-ignore`. */
export function comment(text: string): string {
  return `/** ${text.replaceAll("*/", "*\\/").replace(/^[/*\s]*@/, "")} */`;
}
