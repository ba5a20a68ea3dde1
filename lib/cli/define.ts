import type { Command } from 'commander';

/** Starts a command whose help ends in examples. */
export function define(program: Command, usage: string, summary: string, examples: readonly string[]): Command {
  return program
    .command(usage)
    .description(summary)
    .addHelpText(
      'after',
      `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}\n\nConnection flags: see pacer --help`,
    );
}

export const JSON_FLAG = ['--json', 'print one JSON document'] as const;

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
