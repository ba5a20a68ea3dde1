// What someone should know about an app before they trust its need, or let Pacer scale it.

import type { App } from '../../cluster/app.js';
import type { Constraint } from '../../cluster/placement.js';
import { isSaturated } from '../../decision/load.js';
import { noValueReasons } from '../../decision/policies/target.js';
import { wordsFor } from '../../decision/reason-text.js';
import type { Reason, ReasonCode } from '../../decision/reasons.js';
import { hasLowCoverage } from '../../decision/rules/coverage.js';
import type { Observation } from '../../decision/types.js';
import { constraintText } from '../../room/constraints.js';
import { hasNoValue, isExternal, type Reading } from '../../signals/reading.js';

export type Hazard = {
  code: ReasonCode | 'host-volume' | 'fixed-port' | 'blue-green' | 'pod';
  text: string;
};

function effectOf({ field, operator, value }: Constraint): string {
  if (operator === 'UNIQUE') return `allows one instance per ${field}`;
  if (operator === 'MAX_PER') return `allows ${value} per ${field}`;
  return operator === 'GROUP_BY' ? `grows only while each ${field} has room` : 'rules out agents';
}

export function hazardsInDefinition(app: App): Hazard[] {
  const { constraints, fixedPorts } = app.placement();
  const hazards: Hazard[] = [];
  if (app.stateful) {
    const text = `stateful (${app.stateful}): Pacer scales it only with a max of its own`;
    hazards.push({ code: 'stateful', text });
  } else if (app.hostVolume) {
    const text = `it can write to the host volume ${app.hostVolume}: if that holds its data, another instance would share it or start without it`;
    hazards.push({ code: 'host-volume', text });
  }
  if (constraints.length > 0) {
    const effects = constraints.map((one) => `${constraintText(one)} ${effectOf(one)}`);
    hazards.push({ code: 'constraint', text: effects.join(', and ') });
  }
  if (fixedPorts.length > 0) {
    const text = `the host port ${fixedPorts[0]} allows one instance per agent`;
    hazards.push({ code: 'fixed-port', text });
  }
  if (app.labels.HAPROXY_DEPLOYMENT_GROUP) {
    const text = 'blue/green: it is not scaled while both colours run';
    hazards.push({ code: 'blue-green', text });
  }
  return hazards;
}

function doubtsAbout(reading: Reading, instances: number): Reason[] {
  if (hasNoValue(reading)) return noValueReasons(reading, instances);
  if (hasLowCoverage(reading, instances)) return [{ code: 'thin-data', reading, instances }];
  return isSaturated(reading) ? [{ code: 'saturated', signal: reading.name }] : [];
}

export function hazardsInReadings({ readings, instances }: Observation): Hazard[] {
  return readings
    .filter((reading) => instances > 0 || isExternal(reading))
    .flatMap((reading) => doubtsAbout(reading, instances))
    .map((reason) => ({ code: reason.code, text: wordsFor(reason) }));
}
