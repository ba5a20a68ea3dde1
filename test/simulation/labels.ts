import { SIGNALS } from './signals.js';

const twoDigits = (number) => String(number).padStart(2, '0');
const timeOfDay = (minute) => `${twoDigits(Math.floor(minute / 60))}:${twoDigits(minute % 60)}`;
const hoursOf = ({ from, to }) => `${timeOfDay(from)}-${timeOfDay(to)} UTC`;

export const scheduleOf = ({ floor, ceiling }) =>
  [
    floor && `${hoursOf(floor)} min=${floor.min}`,
    ceiling && `${hoursOf(ceiling)} max=${ceiling.max}`,
  ]
    .filter(Boolean)
    .join('; ');

/** An app's settings as its owner would write them, which leaves out the defaults. */
export function labelsOf(app) {
  const { id, signal, policy, group } = app;
  const optional = {
    MIN: app.min !== 1 && String(app.min),
    POLICY: policy !== 'target' && policy,
    PAUSED: app.paused,
    PRIORITY: app.priority,
    SHADOW: app.shadow,
    SCHEDULE: scheduleOf(app),
    SCALE_IN: app.stopsIdle && 'idle',
    UP_WINDOW: app.upWindow && `${app.upWindow / 1000}s`,
    FALLBACK: app.fallback,
  };
  const settings = [
    ...Object.entries({ MAX: app.max, ...SIGNALS[signal].labels(id, app.target) }),
    ...Object.entries(optional).filter(([, value]) => value),
  ];
  return {
    ...Object.fromEntries(settings.map(([key, value]) => [`PACER_${key}`, String(value)])),
    ...(group && { HAPROXY_DEPLOYMENT_GROUP: group }),
  };
}
