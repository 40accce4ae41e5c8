// The layout of consumers that feed one another: each goes one column to the right of its sources.

const sourcesOf = (consumer) => [
  ...new Set((consumer.spec_excerpt.feeds ?? []).map((feed) => feed.service)),
];

/** `{links: [[from, to]], cells: Map(name → {row, column})}`, for the consumers that have a link. */
export function arrangeChains(consumers) {
  const sources = new Map(consumers.map((consumer) => [consumer.name, sourcesOf(consumer)]));
  const links = [...sources].flatMap(([to, froms]) => froms.map((from) => [from, to]));
  const hops = (name) => Math.max(-1, ...sources.get(name).map(hops)) + 1;

  const cells = new Map();
  let top = 0;
  for (const [start] of links) {
    if (cells.has(start)) continue;
    const group = new Set([start]);
    for (const name of group) {
      for (const link of links.filter((each) => each.includes(name)))
        link.forEach((end) => group.add(end));
    }
    top = placeGroup([...group], top);
  }

  /** Each consumer goes level with its sources where there is room. Returns the next free row. */
  function placeGroup(names, first) {
    let end = first;
    for (let column = 0; names.some((name) => hops(name) === column); column++) {
      const level = (name) => {
        const rows = sources.get(name).map((source) => cells.get(source).row);
        return rows.length ? rows.reduce((a, b) => a + b) / rows.length : first;
      };
      let free = first;
      for (const name of names
        .filter((each) => hops(each) === column)
        .sort((a, b) => level(a) - level(b))) {
        const row = Math.max(free, Math.floor(level(name)));
        cells.set(name, { row, column });
        free = row + 1;
      }
      end = Math.max(end, free);
    }
    return end;
  }

  return { links, cells };
}

/** The links on every path that leads to the consumer, or on from it. */
export function linksThrough(links, name) {
  const walk = (start, end) =>
    links
      .filter((link) => link[end] === start)
      .flatMap((link) => [link, ...walk(link[1 - end], end)]);
  return new Set([...walk(name, 0), ...walk(name, 1)]);
}
