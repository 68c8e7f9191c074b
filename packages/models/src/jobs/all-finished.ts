import pLimit from "p-limit";

/** Like `Promise.all` over a map, but it throws only once all work has ended, so that none outlives its job. */
export async function allFinished<Item, Value>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Value>,
  concurrency = Number.POSITIVE_INFINITY,
): Promise<Value[]> {
  const errors: unknown[] = [];
  const values: Value[] = [];
  await pLimit(concurrency).map(items, async (item, index) => {
    try {
      if (errors.length === 0) values[index] = await work(item, index);
    } catch (error) {
      errors.push(error);
    }
  });
  if (errors.length > 0) throw errors[0];
  return values;
}
