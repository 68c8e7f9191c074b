import type { Host, WebServices } from "../bridge.ts";

export type Ask = <Name extends keyof WebServices>(
  name: Name,
  ...args: Parameters<WebServices[Name]>
) => ReturnType<WebServices[Name]>;

export function connect(host: Host): Ask {
  return (name, ...args) => {
    const { value, error } = JSON.parse(host("web", name, JSON.stringify(args)));
    if (!error) return value;
    if (error.name === "TypeError") throw new TypeError(error.message);
    if (error.name === "RangeError") throw new RangeError(error.message);
    throw Object.assign(new Error(error.message), { name: error.name });
  };
}
