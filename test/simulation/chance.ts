/** Seeded randomness. `fault` is true by chance only while faults are on. */
export function chanceFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const chance = {
    faultiness: 1,
    between: (least, most) => least + next() * (most - least),
    whole: (least, most) => least + Math.floor(next() * (most - least + 1)),
    pick: (list) => list[Math.floor(next() * list.length)],
    of: (probability) => next() < probability,
    fault: (probability) => next() < probability * chance.faultiness,
  };
  return chance;
}
