/** JSON that nests much deeper overflows the stack of whatever reads it. */
export const MOST_LEVELS = 100;

export interface Link {
  readonly id: number;
  readonly span_id: string;
  readonly parent_id: string | null;
}

export type Tree<Node> = Node & { children: Tree<Node>[] };

/**
 * Nests spans under their parents, keeping their order, so that each appears once. At the top are roots, spans whose
 * parent is absent, one span of each cycle, and those that would lie deeper than `MOST_LEVELS`.
 */
export function toTrees<Node extends object>(links: readonly Link[], nodes: ReadonlyMap<number, Node>): Tree<Node>[] {
  const present = links.filter((link) => nodes.has(link.id));
  const bySpanId = new Map<string | null, Link>(present.map((link) => [link.span_id, link]));
  const childrenOf = Map.groupBy(present, (link) => link.parent_id);
  const placed = new Set<Link>();
  const tops: Tree<Node>[] = [];

  function grow(top: Link): void {
    const queue = [{ link: top, siblings: tops, level: 1 }];
    for (const { link, siblings, level } of queue) {
      if (placed.has(link)) continue;
      placed.add(link);
      const tree: Tree<Node> = { ...(nodes.get(link.id) as Node), children: [] };
      siblings.push(tree);
      const below = level < MOST_LEVELS ? { siblings: tree.children, level: level + 1 } : { siblings: tops, level: 1 };
      for (const child of childrenOf.get(link.span_id) ?? []) queue.push({ link: child, ...below });
    }
  }

  for (const link of present) if (!bySpanId.has(link.parent_id)) grow(link);
  for (const link of present) {
    if (placed.has(link)) continue;
    const climbed = new Set<Link>();
    let onCycle = link;
    for (; !climbed.has(onCycle); onCycle = bySpanId.get(onCycle.parent_id) as Link) climbed.add(onCycle);
    grow(onCycle);
  }
  return tops;
}
