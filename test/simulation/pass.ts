import { Cluster } from '../../lib/cluster/cluster.js';
import { collect } from '../../lib/collect/collect.js';
import { inProcess } from '../../lib/collect/context.js';
import { DynamoStore } from '../../lib/store/dynamo.js';
import { endpointsFor } from './endpoints.js';
import { modelDynamo } from './model-dynamo.js';
import { judgeReport } from './report-checks.js';
import { Witness } from './witness.js';

/** The real pass's context over the model. The pass's clock is `witness.ahead` of the true one. */
export function contextFor(config, witness, { clock = witness.court.clock, meanwhile = () => {} }) {
  const { ahead, court } = witness;
  const { world, items } = court;
  const ownClock = { ...clock, now: () => clock.now() + ahead };
  const network = endpointsFor(world, witness, meanwhile, clock);
  const send = (request) => network({ ...request, deadline: request.deadline - ahead });
  const calls = Object.entries(modelDynamo(items, { ...world, clock }, witness)).map(
    ([name, call]) => [name, (input, deadline) => call(input, deadline - ahead)],
  );
  return inProcess(
    { config, clock: ownClock, send, cluster: new Cluster(config, send, ownClock) },
    new DynamoStore('table', Object.fromEntries(calls)),
  );
}

/** One pass, which may crash, and whose call of `scale` may come late or twice. */
export async function runPass(
  { court, config, mischief, beforeRequest },
  { dryRun = false, ahead = 0, crashesAfter = Infinity } = {},
) {
  const { chance, clock } = court.world;
  const writesBeforeCrash = chance.fault(0.04)
    ? chance.whole(0, court.isFleet ? 30 : 9)
    : crashesAfter;
  const witness = new Witness(court, { dryRun, ahead, writesBeforeCrash });
  if (ahead) court.damagedAt.set('clock', clock.now());
  // People also act between two requests of one pass.
  const meanwhile =
    beforeRequest ?? (() => chance.fault(0.05) && mischief(court.isFleet ? 0.2 : 2));
  const context = contextFor(config, witness, { meanwhile });

  const { scale } = context;
  const invoke = async (request) => {
    const reply = await scale(request);
    witness.finishedScaling(reply);
    return reply;
  };
  context.scale = async (request) => {
    witness.callingScale();
    if (chance.fault(0.02)) await clock.sleep(chance.whole(1, 90) * 1000);
    if (chance.fault(0.05)) {
      void clock
        .sleep(chance.pick([0, 150, 5000, 70_000]))
        .then(() => invoke(request))
        .catch(() => {});
    }
    const answer = invoke(request);
    if (!chance.fault(0.02)) return answer;
    answer.catch(() => {});
    throw new Error('the reply of scale was lost');
  };

  return collect(context, { dryRun }).then(
    (pass) => {
      judgeReport(court, witness, pass.report);
      return pass;
    },
    (error) => {
      court.require(
        /Marathon at|DynamoDB table/.test(error.message),
        'a pass throws only over Marathon or the store',
        error.stack,
      );
      witness.done = true;
    },
  );
}
