// The saving against the baseline, for the fleet, a team or one app.

import { DAY } from '../base/clock.js';
import { dateOf, figure, percent, roundResource } from '../base/format.js';
import { sum } from '../base/lists.js';
import { plural } from '../base/text.js';
import type { FleetApp } from '../operate/look/fleet.js';
import type { Saving } from '../operate/look/savings.js';
import type { Tile } from './html.js';

/** A tile for the present and one for the last week. What is not known has none. */
export const savingTiles = (apps: readonly FleetApp[], saving: Saving | undefined): Tile[] =>
  [presentTile(apps), saving && weekTile(saving)].filter((tile) => tile !== undefined);

function presentTile(apps: readonly FleetApp[]): Tile | undefined {
  const known = apps.flatMap(({ reserving, reservation }) =>
    reserving?.atBaseline === undefined || !reservation
      ? []
      : {
          reserved: reserving.launched * reservation.cpus,
          baseline: reserving.atBaseline * reservation.cpus,
        },
  );
  if (known.length === 0) return undefined;
  const baseline = sum(known.map((app) => app.baseline));
  const saved = roundResource(sum(known.map((app) => app.baseline - app.reserved)));
  return {
    name: saved < 0 ? 'Above the baseline now' : 'Saving now',
    figure: `${figure(Math.abs(saved))} ${Math.abs(saved) === 1 ? 'CPU' : 'CPUs'}`,
    note: `against ${figure(baseline)} before Pacer`,
  };
}

function weekTile({ from, until, saved, baseline, wouldSave }: Saving): Tile | undefined {
  if (saved.cpuHours === null) return undefined;
  const hours = Math.abs(saved.cpuHours);
  const share = baseline.cpuHours ? `${percent(hours / baseline.cpuHours)} of the baseline, ` : '';
  const inShadow = wouldSave.cpuHours
    ? `; out of shadow, ${figure(Math.abs(wouldSave.cpuHours))} ${wouldSave.cpuHours > 0 ? 'fewer' : 'more'} would be used`
    : '';
  const days = plural((until - from) / DAY, 'day');
  return {
    name: saved.cpuHours < 0 ? 'Extra CPU-hours' : 'CPU-hours saved',
    figure: figure(hours),
    note: `${share}in ${days} up to ${dateOf(until - DAY)}${inShadow}`,
  };
}
