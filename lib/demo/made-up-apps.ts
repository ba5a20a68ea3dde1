/** The apps of `pacer demo --serve`. Each shows one thing that happens in a real fleet. */

export type MadeUpApp = {
  id: string;
  cpus: number;
  mem: number;
  /** Its count before Pacer, and so its baseline. Most owners had sized theirs for the peak. */
  instances: number;
  labels: Record<string, string>;
  /** Its load, in instances at 100% CPU, so many minutes after the demo was started. */
  load(minute: number): number;
};

/** Swings between `low` and `high`, and is highest at `peakAt`. */
const wave =
  (low: number, high: number, period: number, peakAt: number) =>
  (minute: number): number => {
    const phase = (1 + Math.cos((2 * Math.PI * (minute - peakAt)) / period)) / 2;
    const ripple = 0.03 * Math.sin(minute * 1.7 + high) + 0.02 * Math.sin(minute * 0.61);
    return (low + (high - low) * phase) * (1 + ripple);
  };

const app = (
  id: string,
  [instances, cpus, mem]: [number, number, number],
  settings: Record<string, string | number | boolean>,
  load: MadeUpApp['load'],
): MadeUpApp => {
  const labels = Object.entries(settings).map(([key, value]) => [
    `PACER_${key.toUpperCase()}`,
    String(value),
  ]);
  return { id, instances, cpus, mem, labels: Object.fromEntries(labels), load };
};

export type Size = { cpus: number; mem: number };

/** The small ones can't take an encoder, so the other apps have room while it has none. */
export const AGENTS: readonly Size[] = [
  ...Array<Size>(10).fill({ cpus: 8, mem: 32_768 }),
  ...Array<Size>(8).fill({ cpus: 4, mem: 16_384 }),
];

/** It is slow to warm up, so a drain that moves it can be watched for a while. */
export const SLOW_APP = '/shop/search';

export const MADE_UP_APPS: readonly MadeUpApp[] = [
  // One of its instances takes most of an agent, and the cluster runs out of room for them.
  app('/media/encoder', [6, 6, 8192], { max: 12 }, wave(1, 7, 340, 10)),
  app('/shop/web', [26, 1, 2048], { min: 3, max: 30, cpu: '70%' }, wave(3, 12, 170, -10)),
  app(SLOW_APP, [10, 2, 4096], { min: 2, max: 12, warmup: '10m' }, wave(1.5, 4.5, 240, -150)),
  // Its max is too low for its peak.
  app(
    '/shop/checkout',
    [3, 1, 1024],
    { min: 2, max: 5, cpu: '60%', team: 'payments' },
    wave(1, 4.4, 400, 20),
  ),
  app('/media/thumbnails', [14, 0.5, 512], { max: 16 }, (minute) =>
    Math.abs(minute % 60) > 45 ? 5 : 1.4,
  ),
  app(
    '/billing/api',
    [8, 0.5, 1024],
    { min: 2, max: 12, shadow: true, team: 'payments' },
    wave(1, 3, 200, -90),
  ),
  // Pacer does not manage it, so it pins its agent.
  app('/accounts/database', [1, 2, 8192], {}, () => 0.4),
  app('/accounts/login', [8, 0.5, 512], { min: 4, max: 10 }, wave(0.6, 1.5, 120, 0)),
  app('/accounts/profile', [3, 0.25, 512], { min: 2, max: 8 }, wave(2.2, 2.4, 90, 0)),
];
