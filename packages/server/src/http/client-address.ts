import { BlockList, isIP, isIPv6 } from "node:net";
import type { ServerContext } from "./env.ts";
import type { Site } from "./site.ts";

function isPrivate(address: string): boolean {
  const networks = new BlockList();
  networks.addSubnet("127.0.0.0", 8);
  networks.addSubnet("10.0.0.0", 8);
  networks.addSubnet("100.64.0.0", 10);
  networks.addSubnet("172.16.0.0", 12);
  networks.addSubnet("192.168.0.0", 16);
  networks.addSubnet("fc00::", 7, "ipv6");
  networks.addAddress("::1", "ipv6");
  return networks.check(address, isIPv6(address) ? "ipv6" : "ipv4");
}

/** One subscriber holds a whole IPv6 /64. */
function networkOf(address: string): string {
  if (address.includes(".") || !isIPv6(address)) return address.replace(/^::ffff:/i, "");
  const [before = [], after = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
  const groups = [...before, ...Array<string>(8 - before.length - after.length).fill("0"), ...after];
  return groups
    .slice(0, 4)
    .map((group) => Number.parseInt(group, 16))
    .join(":");
}

/** Who to count a request against. Only the last hop of X-Forwarded-For was written by the proxy and not by the sender. */
export function clientAddress(c: ServerContext, site: Site): string {
  const peer = c.env.incoming.socket.remoteAddress ?? "";
  const forwarded = c.req.header("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  return networkOf(site.publicOrigin && isIP(forwarded) && isPrivate(peer) ? forwarded : peer);
}
