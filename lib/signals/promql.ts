/** What the text of a PromQL query suggests about its result. */

const NAME = String.raw`[a-z_:][\w:]*`;
const RATE = new RegExp(
  String.raw`\b(?:i?rate|increase)\s*\(\s*(${NAME})\s*\[\w+\]\s*\)|(${NAME}:(?:sum_)?i?rate\w*)`,
  'gi',
);
const BACKLOG = /(^|[_:])(lag|backlog|depth|pending|waiting)([_:]|$)/i;

/** Whether a PromQL query only adds up rates of counters. Any other may give a backlog. */
export function isSumOfRates(query: string): boolean {
  const rest = query
    .replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|`[^`]*`|#.*/g, '')
    .replace(
      /\{[^{}]*\}|\b(by|without)\s*\([^()]*\)|\bor\s+(on\s*\(\s*\)\s*)?vector\s*\(\s*0\s*\)/gi,
      ' ',
    )
    .replace(RATE, (whole, counter, rule) => (BACKLOG.test(counter ?? rule) ? whole : '§'))
    .replace(/[*/]\s*[\d.]+|[\d.]+\s*\*|\bsum\b|[()\s]/gi, '');
  return /^§(\+§)*$/.test(rest);
}

/** A guess from the query's aggregations, which is good enough for a warning. */
export function looksLikeMean(query: string, target: number): boolean {
  const bare = query.replace(/"[^"]*"|'[^']*'|`[^`]*`/g, '');
  const calls = (names: string): boolean =>
    new RegExp(String.raw`\b(${names})\s*(\(|by\b|without\b)`, 'i').test(bare);
  const dividesByTotal = /\/[\s(]*(sum|count)\b/i.test(bare);
  if (dividesByTotal || calls('histogram_quantile')) return true;
  return !calls('sum|count') && (target < 1 || calls('avg|quantile'));
}

/** A counter itself, taken for a rate, would ask for ever more instances. */
export const mayBeRate = (query: string): boolean => /rate|deriv|per_?sec|\//i.test(query);
