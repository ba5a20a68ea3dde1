import { printable } from '../base/text.js';
import type { Port } from '../cluster/app.js';
import { parseApp } from '../cluster/parse-app.js';
import { parsePlacement } from '../cluster/placement.js';
import { statefulnessOf } from '../cluster/volumes.js';
import type { Document, Finding } from './document.js';
import { InvalidSettings, isPacerLabel, labelOf } from './entry.js';
import { checkFit, statefulWarning } from './fit.js';
import { findOptOut, resolveSettings } from './resolve.js';
import { readEntries, warningsOn } from './settings-file.js';

/** Marathon's own defaults. */
const DEFAULTS = { cpus: 1, mem: 128 };

/** The app and pod definitions in Marathon JSON: one, a list, a group, or an API reply. */
export function definitionsIn(document: Document): unknown[] {
  const seen = new Set<unknown>();
  const within = (node: unknown): unknown[] => {
    const identity = document.items(node) ?? document.fields(node);
    if (!identity || seen.has(identity)) return [];
    seen.add(identity);
    const items = document.items(node);
    if (items) return items.flatMap(within);
    const children = ['app', 'apps', 'groups', 'pods'].flatMap(
      (name) => document.field(node, name) ?? [],
    );
    if (children.length > 0) return children.flatMap((child) => within(child.node));
    return document.field(node, 'id') || document.field(node, 'labels') ? [node] : [];
  };
  return within(document.root);
}

export function checkDefinition(
  document: Document,
  node: unknown,
  findings: Finding[],
  now: number,
): void {
  const textOf = (name: string): string | undefined =>
    document.text(document.field(node, name)?.node);
  const id = printable(textOf('id') ?? 'this app');
  const labels = document.fields(document.field(node, 'labels')?.node) ?? [];
  const pacerLabels = labels.filter(({ name }) => isPacerLabel(name));
  const [first] = pacerLabels;
  if (!first) return;
  if (document.field(node, 'containers')) {
    findings.push({
      level: 'warning',
      line: first.line,
      message: `${id} is a pod, and Pacer does not scale pods: its PACER_ labels do nothing`,
    });
    return;
  }

  const faults: Finding[] = [];
  const entries = readEntries(document, pacerLabels, faults, 'label', labelOf);
  if (faults.length === 0 && findOptOut(entries)) return;
  const instances = document.field(node, 'instances');
  if (instances) {
    findings.push({
      level: 'warning',
      line: instances.line,
      message: `${id} is managed and has "instances": each deploy would reset the count, so remove it`,
    });
  }
  findings.push(...faults);
  if (faults.length > 0) return;
  findings.push(...warningsOn(entries, now));
  try {
    const resolved = resolveSettings(entries);
    const sizes = {
      cpus: Number(textOf('cpus') ?? DEFAULTS.cpus),
      mem: Number(textOf('mem') ?? DEFAULTS.mem),
    };
    const labelTexts = Object.fromEntries(
      labels.map((label) => [label.name, document.text(label.node) ?? '']),
    );
    if (!resolved) return;
    const json = document.plain(node) as object;
    const app = {
      ...sizes,
      ...statefulnessOf(json, labelTexts),
      labels: labelTexts,
      ports: portsOfDefinition(json),
      placement: () => parsePlacement(id, json),
    };
    checkFit(resolved, app);
    const warning = statefulWarning(resolved, app);
    if (warning) findings.push({ level: 'warning', line: first.line, message: `${id} ${warning}` });
  } catch (error) {
    if (!(error instanceof InvalidSettings)) throw error;
    findings.push({
      level: 'fault',
      line: (entries.find(({ key }) => key === error.key) ?? first).line,
      message: error.message,
    });
  }
}

/** Returns undefined if the file doesn't show which ports the app has. */
function portsOfDefinition(json: object): Port[] | undefined {
  // Marathon gives an app one port if it declares none.
  const declared = 'portDefinitions' in json ? {} : { ports: [0] };
  const app = parseApp({
    ...declared,
    ...json,
    id: '',
    version: '',
    instances: 1,
    ...DEFAULTS,
    labels: {},
  });
  return 'ports' in app ? app.ports : undefined;
}
