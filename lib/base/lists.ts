import pLimit from 'p-limit';

export function chunks<Element>(list: readonly Element[], size: number): Element[][] {
  return Array.from({ length: Math.ceil(list.length / size) }, (_, index) =>
    list.slice(index * size, (index + 1) * size),
  );
}

export function groupBy<Element, Group>(
  list: Iterable<Element>,
  groupOf: (element: Element) => Group,
): Map<Group, Element[]> {
  const groups = new Map<Group, Element[]>();
  for (const element of list) {
    const group = groupOf(element);
    const members = groups.get(group);
    if (members) members.push(element);
    else groups.set(group, [element]);
  }
  return groups;
}

/** The first of each list, then the second of each, and so on. */
export function interleave<Element>(lists: readonly (readonly Element[])[]): Element[] {
  const ranked = lists.flatMap((list) => list.map((element, rank) => ({ element, rank })));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ element }) => element);
}

/** Compares by code unit, so that the order is the same in every locale. */
export function byText(a: string, b: string): number {
  if (a < b) return -1;
  return a > b ? 1 : 0;
}

export const sum = (values: readonly number[]): number =>
  values.reduce((total, value) => total + value, 0);

/**
 * Maps the list with at most `concurrency` calls running at a time. If a call fails, it waits for
 * all the others before it rejects, so that no work is left running.
 */
export async function mapAtOnce<Element, Result>(
  list: readonly Element[],
  concurrency: number,
  work: (element: Element) => Promise<Result>,
): Promise<Result[]> {
  const run = pLimit(concurrency);
  const results = list.map((element) => run(work, element));
  await Promise.allSettled(results);
  return Promise.all(results);
}
