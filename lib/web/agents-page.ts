// The agents: how many are needed, what keeps each, and what the drains and the pool are doing.

import { bytes, dateAndMinute, decimal } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import type { Fleet } from '../operate/look/fleet.js';
import type { PoolStatus } from '../operate/look/pool.js';
import { describeFigure } from '../pool/figure.js';
import type { AgentUse, StoredAgents } from '../store/capacity.js';
import { bar } from './app-parts.js';
import { ago, type Frame, notice, renderFramed } from './frame.js';
import { figuresTable, grouped, type Html, html, type Tile, tiles } from './html.js';
import { paged } from './paging.js';

const AGENTS_PER_PAGE = 100;
/** A row shows this many pins, and folds the others away. */
const OPEN_PINS = 2;

export type AgentsQuery = { q?: string; page?: string };

type Drain = Fleet['drains'][number];
type Row = AgentUse & { state: string };

const STEPS: Record<Drain['step'], string> = {
  asked: 'To be drained',
  moving: 'Being drained',
  empty: 'Drained and empty',
  undoing: 'Being undrained',
  gone: 'Gone from Mesos',
};

const MODES: Record<PoolStatus['mode'], string> = {
  shadow: 'It is in shadow, and changes nothing.',
  grow: 'It adds machines, and ends none.',
  all: 'It adds and ends machines.',
};

const memory = (megabytes: number): string => (megabytes > 0 ? bytes(megabytes * MIB) : '0');

/** An id in which any text stays distinct, and has no space. */
const idOf = (kind: string, name: string): string => `${kind}:${encodeURIComponent(name)}`;

export function renderAgentsPage(
  frame: Frame,
  use: StoredAgents | undefined,
  query: AgentsQuery,
): string {
  const { fleet } = frame;
  return renderFramed(
    'Agents',
    frame,
    html`<h1>Agents</h1>
    <div id="summary">${summary(fleet, use)}</div>
    <div id="drains">${drainList(fleet)}</div>
    <div id="pool">${fleet.pool && poolPart(fleet.pool, fleet.now)}</div>
    <h2>Each agent</h2>
    <form role="search">
      <input type="search" name="q" value="${query.q}" aria-label="Search agents and pins"
        placeholder="Search agents and pins (press /)" autocomplete="off">
    </form>
    <div id="agents">${use ? agentTable(use, fleet, query) : html`<p>No agent has been read yet.</p>`}</div>`,
  );
}

function summary({ capacity, now }: Fleet, use: StoredAgents | undefined): Html {
  if (!capacity) {
    return html`<p>No pass has counted the agents in the last day. "pacer capacity" counts them now.</p>`;
  }
  const { at, figure, fault } = capacity;
  if (!figure) {
    return notice(`How many agents are needed could not be read ${ago(at, now)}: ${fault}`, 'bad');
  }
  const { agents, needed, pinned, survives } = figure;
  return html`<p>${describeFigure(figure)} <small>Read ${ago(at, now)}.</small></p>
    ${tiles([
      {
        name: 'Needed',
        figure: grouped(needed),
        note: `of ${grouped(agents)} that take tasks`,
        isBad: !survives,
      },
      { name: 'Pinned', figure: grouped(pinned), note: "can't be emptied" },
      // Totals of a list that is older, or cut short, would not belong to this figure.
      ...(use?.at === at && use.omitted === 0 ? reservedTiles(use.agents) : []),
    ])}`;
}

function reservedTiles(agents: readonly AgentUse[]): Tile[] {
  const resources = [
    ['CPUs reserved', 'usedCpus', 'cpus', decimal],
    ['Memory reserved', 'usedMem', 'mem', memory],
  ] as const;
  return resources.map(([name, usedField, totalField, text]) => {
    const used = sum(agents.map((agent) => agent[usedField]));
    const total = sum(agents.map((agent) => agent[totalField]));
    const note = html`${bar(used / (total || 1), false)}of ${text(total)}`;
    return { name, figure: text(used), note };
  });
}

function drainList({ drains, now }: Fleet): Html {
  const row = ({ id, hostname, by, step, askedAt, why, stalled }: Drain): Html =>
    html`<tr id="${idOf('drain', id)}">
      <th scope="row" class="name">${hostname}</th>
      <td class="short">${stalled && html`<span class="mark">Stalled</span>`}${STEPS[step]}
        <div><small>asked ${ago(Date.parse(askedAt), now)} by ${by === 'pool' ? 'the pool' : 'a person'}</small></div></td>
      <td class="long">${why}</td>
    </tr>`;
  const stalledFirst = drains.toSorted((a, b) => Number(b.stalled) - Number(a.stalled));
  const shown = stalledFirst.slice(0, AGENTS_PER_PAGE);
  const rest = drains.length - shown.length;
  return html`<h2>Drains</h2>
    ${
      drains.length === 0
        ? html`<p>No agent is being drained.</p>`
        : cards(['Agent', 'Step', 'As of the last pass'], shown.map(row))
    }
    ${rest > 0 && html`<p>"pacer status" lists these and ${grouped(rest)} more.</p>`}`;
}

const cards = (headings: readonly string[], rows: readonly Html[]): Html =>
  html`<table class="cards">
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows}</tbody>
  </table>`;

function poolPart(pool: PoolStatus, now: number): Html {
  const { at, mode, groups, actions, reasons, recent } = pool;
  const sizes = groups.map(({ name, agents, coming, desired, min, max }) => [
    name,
    ...[agents, coming, desired, min, max].map(grouped),
  ]);
  const lastRun = [...actions, ...reasons].map(({ text }) => html`<p>${text}</p>`);
  const earlier = recent
    .filter((action) => action.at !== at)
    .reverse()
    .map(
      ({ at, outcome, text }) => html`<tr id="${idOf('action', at + text)}">
        <th scope="row" class="short">${dateAndMinute(Date.parse(at))}</th>
        <td class="long">${outcome === 'failed' && html`<span class="mark">Failed</span>`}${text}</td>
      </tr>`,
    );
  return html`<h2>Pool</h2>
    <p>${MODES[mode]} <small>Last run ${ago(Date.parse(at), now)}.</small></p>
    ${pool.overdue && html`<p>If you have removed the pool, Pacer forgets it a day after that run.</p>`}
    ${sizes.length > 0 && figuresTable(['Group', 'Agents', 'Coming', 'Desired', 'Min', 'Max'], sizes)}
    ${lastRun}
    ${
      earlier.length > 0 &&
      html`<details id="earlier"><summary>${plural(earlier.length, 'earlier action')}</summary>
        ${cards(['When (UTC)', 'What'], earlier)}
      </details>`
    }`;
}

/** A drain is newer than the list, and so comes first. */
function stateOf({ turn, pins, takesTasks }: AgentUse, drain: Drain | undefined): string {
  if (drain) return STEPS[drain.step];
  if (!takesTasks) return 'Takes no tasks';
  if (turn !== undefined) return `Could go, no. ${turn}`;
  return pins.length > 0 ? 'Pinned' : 'Needed';
}

function search(rows: Row[], text = ''): Row[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  return rows.filter(({ id, hostname, state, pins }) => {
    const searched = [id, hostname, state, ...pins.map((pin) => pin.text)].join(' ').toLowerCase();
    return words.every((word) => searched.includes(word));
  });
}

function agentTable(
  { at, agents, omitted }: StoredAgents,
  { drains, now }: Fleet,
  { q, page }: AgentsQuery,
): Html {
  const drainOf = new Map(drains.map((drain) => [drain.id, drain]));
  const rows = agents.map((agent) => ({ ...agent, state: stateOf(agent, drainOf.get(agent.id)) }));
  const found = search(rows, q);
  const age = html`<p class="faint">What tasks reserve, read ${ago(at, now)}. The agents that could go come first, in their order.
    ${omitted > 0 && `The store has no room for ${grouped(omitted)} more, which "pacer capacity" lists.`}</p>`;
  if (found.length === 0) return html`${age}<p role="status">No agent matches.</p>`;

  const paging = { name: 'agents', perPage: AGENTS_PER_PAGE, query: { q, page } };
  return html`${age}${paged(found, paging, (shown) => cards(['Agent', 'CPUs', 'Memory', 'State', 'What pins it'], shown.map(agentRow)))}`;
}

function agentRow(agent: Row): Html {
  const share = (used: number, total: number, text: (amount: number) => string): Html =>
    html`${text(used)} <small>/ ${text(total)}</small>${bar(used / (total || 1), false)}`;
  return html`<tr id="${idOf('agent', agent.id)}">
    <th scope="row" class="name">${agent.hostname}</th>
    <td class="short" data-label="CPUs">${share(agent.usedCpus, agent.cpus, decimal)}</td>
    <td class="short" data-label="Memory">${share(agent.usedMem, agent.mem, memory)}</td>
    <td class="short">${agent.state}</td>
    <td class="long">${pinList(agent)}</td>
  </tr>`;
}

function pinList({ pins, morePins = 0 }: AgentUse): Html {
  const lines = pins.map(({ text }) => html`<div>${text}</div>`);
  const folded = Math.max(0, pins.length - OPEN_PINS) + morePins;
  return html`${lines.slice(0, OPEN_PINS)}${
    folded > 0 &&
    html`<details><summary>${folded} more</summary>${lines.slice(OPEN_PINS)}${
      morePins > 0 && html`<div>"pacer capacity --json" has the last ${morePins}.</div>`
    }</details>`
  }`;
}
