/**
 * The same as `{ ...base, ...changes }`, for objects that a pass makes for every app. On Node 20, a
 * spread that gains keys gives each object a hidden class of its own, which slows every later read.
 */
export const merged = <Base extends object, Changes extends object>(
  base: Base,
  changes: Changes,
): Omit<Base, keyof Changes> & Changes => Object.assign({}, base, changes);
