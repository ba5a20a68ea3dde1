import type { Timetable } from '../base/timetable.js';
import type { Standing } from '../cluster/standing.js';
import type { Traits } from '../cluster/traits.js';
import type { Decision } from '../decision/decide.js';
import type { Allotment, CountChange, Observation, OwnDeployment } from '../decision/types.js';
import type { Move } from '../store/drains.js';
import type { AppRecord } from '../store/records.js';
import type { Context, Table } from '../store/table.js';

/** What this folder needs to know of a pass. */
export type PassRequest = {
  times: Timetable;
  dryRun: boolean;
  /** Set when the pass covers only these apps. */
  only?: string[];
  /** Every app in the cluster that has a deployment running, managed or not. */
  deploying: Record<string, Standing>;
};

export type OrderContext = Context & {
  request: PassRequest;
  table: Table;
  /** Marathon is asked once a pass, and only when the answer matters. */
  traits(): Promise<Traits>;
  /** The agents that are being emptied. A scale-in takes their tasks first. */
  draining: ReadonlySet<string>;
};

/** A decision, with the app that it is for. */
export type AppDecision = Decision & {
  app: Observation & { id: string; version: string };
  ownDeployment?: OwnDeployment;
  previous?: AppRecord;
  allotment?: Allotment;
  move?: Move;
};

export type AppToOrder = AppDecision & { action: CountChange };
