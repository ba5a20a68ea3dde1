import { MINUTE } from './world.js';

/** What people and machines do in a minute, each with its chance. */
export function makeMischief(world, moreAppEvents = []) {
  const { chance, clock, model } = world;
  const soon = (most) => clock.now() + chance.between(0.5, most) * MINUTE;
  const anyApp = () => chance.pick([...world.apps.values()]);
  const anyTask = () => chance.pick(anyApp().tasks) ?? {};

  const agentEvents = [
    [
      0.04,
      () =>
        Object.assign(chance.pick(world.agents), {
          trouble: chance.pick(['hangs', 'dead', 'cut off', 'garbage', 'frozen']),
          until: soon(12),
        }),
    ],
    [
      0.008,
      () => Object.assign(chance.pick(world.agents), { trouble: 'cut off', until: soon(30) }),
    ],
    [0.02, () => Object.assign(chance.pick(world.agents), { skew: chance.between(-300, 300) })],
  ];
  const appEvents = [
    [0.25, () => Object.assign(anyApp(), { demand: chance.between(0.1, 7) })],
    [
      0.08,
      () =>
        Object.assign(anyTask(), {
          trouble: chance.pick(['hangs', 'refuses', 'lies', 'errs', 'sick']),
          lie: chance.whole(0, 1e6),
          until: soon(12),
        }),
    ],
    [
      0.02,
      () =>
        anyApp().tasks.map((task) =>
          Object.assign(task, {
            trouble: chance.pick(['refuses', 'errs', undefined]),
            until: soon(15),
          }),
        ),
    ],
    [
      0.08,
      () =>
        Object.assign(
          chance.pick([...world.apps.values()].filter(({ canWake }) => canWake)) ?? {},
          { demand: 0 },
        ),
    ],
    [0.03, () => Object.assign(anyTask(), { cpuSeconds: chance.between(0, 1) })],
    [
      0.03,
      () =>
        anyApp()
          .tasks.slice(0, 1)
          .map((task) => model.crash(task)),
    ],
    // Up to 1.7, the next leader then has no health results for the app's tasks.
    [0.05, () => model.purgeVersions(anyApp().listed)],

    [0.012, () => Object.assign(anyApp(), { crashingUntil: soon(45) })],
    [0.03, () => world.scale(anyApp(), chance.whole(1, 11))],
    [0.006, () => world.scale(anyApp(), 0)],
    [0.025, () => world.redeploy(anyApp(), { instances: chance.whole(1, 4) })],
    [
      0.015,
      () =>
        world.redeploy(anyApp(), {
          min: chance.whole(1, 3),
          max: chance.whole(3, 9),
          paused: chance.of(0.3),
        }),
    ],
  ];
  const clusterEvents = [
    [
      0.015,
      () => {
        Object.assign(world, { leaderlessUntil: soon(5), leader: 1 - world.leader });
        model.changeLeader();
      },
    ],
    [0.012, () => Object.assign(world, { fullUntil: soon(30) })],
    [0.005, () => world.apps.size > 1 && world.remove(anyApp())],
    [0.01, () => world.apps.size < 2 && world.addApp(`/app-${++world.serial}`)],
    [0.006, () => world.apps.size < 3 && startBlueGreen(world, anyApp())],
    [0.08, () => finishBlueGreen(world, chance.pick(['delete', 'keep at zero']))],
  ];
  const events = [
    ...clusterEvents,
    ...timesOver(agentEvents, world.agents.length / 8),
    ...timesOver([...appEvents, ...moreAppEvents], world.apps.size / 8),
  ];
  return (share = 1) => {
    world.update();
    for (const [probability, happen] of events) if (chance.fault(probability * share)) happen();
  };
}

const timesOver = (events, times) => Array(Math.ceil(times)).fill(events).flat();

export function startBlueGreen(world, blue) {
  if (blue.group) return;
  blue.group = blue.id;
  // The label counts as having been there all along, so nothing restarts.
  blue.listed.labels = { ...blue.listed.labels, HAPROXY_DEPLOYMENT_GROUP: blue.id };
  return world.addApp(`${blue.id}-green`, {
    group: blue.id,
    signal: blue.signal,
    demand: blue.demand,
  });
}

export function finishBlueGreen(world, oldColour) {
  for (const app of world.apps.values()) {
    if (app.group !== app.id || !world.apps.has(`${app.id}-green`)) continue;
    if (oldColour === 'delete') world.remove(app);
    else if (app.instances > 0) world.scale(app, 0);
  }
}
