// The command that a survey ends with.

import { pacerCommand } from '../../base/text.js';
import type { App } from '../../cluster/app.js';
import type { Entry } from '../../settings/entry.js';
import { isPattern } from '../../settings/pattern.js';
import { proposalFor } from '../edit/export.js';

/** `why` is a sentence that leads up to the command. */
export type NextStep = { why: string; command: string };

type Seen = {
  id: string;
  managed: boolean;
  scalable: boolean;
  instances: number;
  needed: number | null;
};

const pairsOf = (entries: readonly Entry[]): string[] =>
  entries.map(({ key, text }) => `${key}=${text}`);

const IN_SHADOW = 'in shadow, which changes no count and restarts nothing';

export function nextStep(
  apps: readonly Seen[],
  definitions: readonly App[],
  scope: string | undefined,
  overrides: readonly Entry[],
): NextStep {
  const running = apps.filter(({ instances }) => instances > 0);
  if (apps.length === 0 && !scope) {
    return { why: 'To see Pacer at work on a made-up cluster', command: pacerCommand('demo') };
  }
  if (running.length > 0 && running.every(({ needed }) => needed === null)) {
    return { why: "No app's need is known. To find out why", command: pacerCommand('check') };
  }

  const [candidate] = running.filter(({ managed, scalable }) => scalable && !managed);
  const isOneApp = scope !== undefined && !isPattern(scope);
  const definition = definitions.find(({ id }) => id === candidate?.id);
  if (definition && scope) {
    const settings = pairsOf(proposalFor(definition, overrides));
    return {
      why: `To watch ${definition.id} ${IN_SHADOW}`,
      command: pacerCommand('set', definition.id, ...settings),
    };
  }
  if (candidate) {
    const write = pacerCommand('export', '--all', ...pairsOf(overrides));
    const command = `${write} > pacer.yml && pacer apply pacer.yml`;
    // The settings go into the file for the managed apps too, and those may be live.
    if (overrides.length > 0 && apps.some(({ managed }) => managed)) {
      const why = 'To see what these settings would change, in the managed apps too';
      return { why, command: `${command} --dry-run` };
    }
    return { why: `To watch the unmanaged apps ${IN_SHADOW}`, command };
  }
  if (!apps.some(({ managed }) => managed)) {
    return scope
      ? { why: 'To look at the other apps', command: pacerCommand('survey') }
      : {
          why: 'Pacer would leave these apps alone. To see it at work',
          command: pacerCommand('demo'),
        };
  }
  return {
    why: 'To see what Pacer would do now',
    command: isOneApp ? pacerCommand('explain', scope) : pacerCommand('run', '--dry-run'),
  };
}
