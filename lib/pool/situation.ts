// What the pool's choice is made from, and what it gives.

import type { Config } from '../config/config.js';
import type { Pause } from '../settings/keys.js';
import type { Drain } from '../store/drains.js';
import type { GroupMemory, PoolMemory, PoolNote } from '../store/pool.js';
import type { AppOutlook } from './expected.js';
import type { Group } from './groups.js';
import type { Machine } from './machines.js';
import type { Picture } from './picture.js';

/** All that one run has read. */
export type Situation = {
  now: number;
  interval: number;
  mode: Config['agentScaling'];
  survive: string;
  groups: Group[];
  picture: Picture;
  drains: Drain[];
  /** The apps whose count has been raised for a move. */
  surging: string[];
  outlooks: AppOutlook[];
  /** The agents that Pacer may be running on. */
  ownAgents: string[];
  /** The directions in which the whole cluster is paused. */
  pauses: Pause[];
  isOutage: boolean;
  /** The apps whose load has collapsed. */
  collapsed: string[];
};

/** A group, with what is known of its machines. */
export type KnownGroup = Group &
  GroupMemory & {
    machines: Machine[];
    /** How many machines are expected to join. */
    coming: number;
    /** Set if machines should have joined by now. */
    late?: string;
  };

/** The situation, joined with what earlier runs have seen. */
export type Known = Omit<Situation, 'groups'> & { groups: KnownGroup[]; memory: PoolMemory };

export type NamedAgent = { id: string; hostname: string };

export type Step = { group: string; why: string } & (
  | { kind: 'grow'; from: number; to: number }
  | { kind: 'drain'; agent: NamedAgent }
  | { kind: 'undrain'; agent: NamedAgent }
  | { kind: 'terminate'; agent: NamedAgent; machine: string }
);

/** `reasons` say why there are no more steps. */
export type Plan = { steps: Step[]; reasons: PoolNote[]; troubles: PoolNote[] };

const MOST_NAMED = 3;

export const firstFew = (names: readonly string[]): string =>
  names.slice(0, MOST_NAMED).join(', ') +
  (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '');
