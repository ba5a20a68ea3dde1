// Knows from the apps' true loads when Pacer must have seen an outage.
import { isWithin } from './timing.js';
import { MINUTE } from './world.js';

const FEWEST_FALLEN = 10;
/** The two minutes that declare an outage, and one for a write that fails. */
const DECLARED_AFTER = 3 * MINUTE;
/** Pacer may have declared it earlier than the model is sure of it. */
const HELD_FOR = 20 * MINUTE;
/** The usual load takes this long to learn after records were lost. */
const MINUTES_TO_LEARN = 20;

/**
 * Whether the app surely votes that its load has fallen. It has no vote with a queue, at a ceiling,
 * without data, or while its usual load is next to nothing or needs more than `max`.
 */
function hasSurelyFallen(witness, app) {
  const { loads, carried, soundIds, instances, shownBy } = app;
  const usual = carried.slice(-60, -6).filter((load) => load > 0);
  if (app.isQueue || usual.length < 10 || isWithin(app.ceiling, witness.startedAt)) return false;
  const shown = { rows: witness.rows, probe: witness.values }[shownBy];
  const isMeasured = shown
    ? soundIds.filter((id) => shown.has(id)).length >= Math.max(1, 0.7 * instances)
    : witness.values.has(app.id);
  return (
    isMeasured &&
    Math.max(...loads.slice(-60)) <= app.max * app.target &&
    Math.min(...usual) >= Math.max(0.3, 6 * Math.max(...loads.slice(-2)))
  );
}

/** Called as a pass starts to decide. Gives whether it must hold every scale-in. */
export function seesOutage(witness) {
  const { court, listed, startedAt } = witness;
  if (court.wasDamaged(MINUTES_TO_LEARN, 'records', 'clock', 'cluster|outage')) return false;
  const mayVote = [...listed.values()].filter(({ isQueue }) => !isQueue);
  if (mayVote.length < FEWEST_FALLEN) return false;
  const fallen = mayVote.filter((app) => hasSurelyFallen(witness, app)).length;
  const earlier = court.witnesses.filter((other) => other !== witness && other.recorded);
  const isFalling = fallen >= FEWEST_FALLEN && 3 * fallen >= mayVote.length;
  const last = earlier.at(-1);
  if (isFalling) {
    const goesOn = startedAt - last?.startedAt < 2 * MINUTE;
    witness.fallingSince = (goesOn && last.fallingSince) || startedAt;
  }
  const hasDeclared = (other) =>
    other.startedAt - other.fallingSince >= DECLARED_AFTER &&
    startedAt - other.fallingSince < HELD_FOR;
  return isFalling || earlier.some(hasDeclared);
}
