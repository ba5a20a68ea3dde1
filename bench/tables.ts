export const total = (values) => values.reduce((sum, value) => sum + value, 0);

export function printTable(head, rows) {
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}
