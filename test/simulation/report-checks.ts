/** What a slip in Pacer's own code leaves in a message. */
const SLIP = /undefined|NaN(?!")|Cannot read|is not a function|is not iterable/;

const isShare = (value) => value >= 0 && value <= 1;
const isAmount = (value) => value >= 0 && value < Infinity;

/**
 * No task of the model goes above 100%. Where most lie, they count at the bound of the bogus-value
 * filter, which allows a task one CPU more than its `cpus`.
 */
const POSSIBLE = {
  cpu: (value, { cpus, load }) =>
    (value > 0 || (value === 0 && load === 0)) && value <= 1.1 * (1 + 1 / cpus) + 1e-9,
  http: isShare,
  memory: isShare,
  uwsgi: isShare,
  prometheus: isAmount,
  sqs: isAmount,
  haproxy: isAmount,
};

export function judgeReport(court, witness, { apps, error = '' }) {
  if (witness.dryRun) court.require(!witness.hasWritten, 'no write in a dry run');
  if (error) court.require(!SLIP.test(error), 'a pass fails only for a cause outside Pacer', error);
  for (const { id, signals, reasons } of apps) {
    const why = reasons.map(({ text }) => text).join('; ');
    court.require(why && !SLIP.test(why), 'every app has its reasons', `${id} ${why}`);
    const listed = witness.listed.get(id);
    for (const { name, value } of signals.filter(({ value }) => value !== null)) {
      court.require(
        POSSIBLE[name](value, listed),
        'no impossible value is believed',
        `${id} ${name} ${value}`,
      );
    }
  }
}
