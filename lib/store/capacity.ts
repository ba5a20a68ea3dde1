// How many agents are needed, as a pass last worked it out.

import { deflateSync, inflateSync } from 'node:zlib';
import * as z from 'zod';
import { DAY } from '../base/clock.js';
import { LIMITS } from '../base/limits.js';
import { bytesOf, instant, jsonUnlessDamaged, storable } from './item.js';
import type { Table } from './table.js';

const FIGURE = { pk: 'cluster', sk: 'capacity' };
/** Every pass reads the figure, so the long list has an item of its own. */
const AGENTS = { pk: 'cluster', sk: 'capacity-agents' };

const MOST_PINS = 10;

const figureSchema = z.object({
  agents: z.number(),
  needed: z.number(),
  survive: z.string(),
  survives: z.boolean(),
  pinned: z.number(),
  neededIfMovable: z.number().optional(),
});
export type Figure = z.infer<typeof figureSchema>;

/** It has the figure, or else the fault that kept it from being worked out. */
const storedSchema = z.object({
  at: instant,
  figure: figureSchema.optional(),
  fault: z.string().optional(),
});
export type StoredFigure = z.infer<typeof storedSchema>;

/** Memory is in MiB, and what is `used` is what the tasks of all frameworks reserve. */
const agentSchema = z.object({
  id: z.string(),
  hostname: z.string(),
  takesTasks: z.boolean(),
  cpus: z.number(),
  usedCpus: z.number(),
  mem: z.number(),
  usedMem: z.number(),
  /** Its place, from 1, in the order in which agents could go. */
  turn: z.number().optional(),
  pins: z.array(z.object({ code: z.string(), app: z.string().optional(), text: z.string() })),
  /** How many pins were left out. */
  morePins: z.number().optional(),
});
export type AgentUse = z.infer<typeof agentSchema>;

const agentsSchema = z.object({ at: instant, agents: z.array(agentSchema), omitted: z.number() });
export type StoredAgents = z.infer<typeof agentsSchema>;

export const loadFigure = async (table: Table): Promise<StoredFigure | undefined> =>
  jsonUnlessDamaged(await table.get(FIGURE), storedSchema);

/** The agents as they were when a figure was last worked out. A damaged item counts as absent. */
export async function loadAgentUse(table: Table): Promise<StoredAgents | undefined> {
  const bytes = bytesOf(await table.get(AGENTS));
  try {
    return bytes && agentsSchema.parse(JSON.parse(inflateSync(bytes).toString()));
  } catch {
    return undefined;
  }
}

export async function saveFigure(table: Table, { at, figure, fault }: StoredFigure): Promise<void> {
  const body = { at, figure, fault: fault && storable(fault) };
  await table.compareAndSet(await table.get(FIGURE), { ...FIGURE, body, expiresAt: at + DAY });
}

export async function saveAgentUse(
  table: Table,
  at: number,
  agents: readonly AgentUse[],
): Promise<void> {
  const body = packed(at, agents, MOST_PINS, agents.length);
  await table.compareAndSet(await table.get(AGENTS), { ...AGENTS, body, expiresAt: at + DAY });
}

/** What does not fit in one item goes: first all pins but one for each agent, then the last agents. */
function packed(at: number, all: readonly AgentUse[], mostPins: number, kept: number): Uint8Array {
  const agents = all.slice(0, kept).map((agent) => ({
    ...agent,
    pins: agent.pins.slice(0, mostPins),
    morePins: agent.pins.length > mostPins ? agent.pins.length - mostPins : undefined,
  }));
  const body = deflateSync(JSON.stringify({ at, agents, omitted: all.length - kept }));
  const share = LIMITS.storedItemBytes / body.length;
  if (share >= 1) return body;
  return packed(at, all, 1, mostPins > 1 ? kept : Math.floor(0.95 * share * kept));
}
