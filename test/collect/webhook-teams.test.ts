import { describe, expect, it } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { notify } from '../../lib/collect/webhook.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, reply, serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';

const TYPO = { PACER_MAX: 'many' };

/** A general webhook, and one each for the teams shop and data. */
async function withTeams() {
  const cluster = await startCluster();
  const answers = {};
  const hook = await serve(({ path }) => answers[path.split('/')[1]]?.() ?? 'ok');
  const [webhook, shop, data] = ['general', 'shop', 'data'].map(
    (name) => `${hook.url}/${name}/s3cret`,
  );
  const env = { PACER_CREDENTIALS: JSON.stringify({ webhook, webhooks: { ' Shop': shop, data } }) };
  /** For each message, the start of each of its lines. */
  const told = (name) =>
    hook.requests
      .filter(({ path }) => path.startsWith(`/${name}/`))
      .map(({ body }) =>
        JSON.parse(body)
          .text.split('\n')
          .slice(1)
          .map((line) => line.split(':')[0]),
      );
  return {
    cluster,
    answers,
    env,
    told,
    hook,
    run: (more) => cluster.pacer('run', { ...env, ...more }),
  };
}

it("sends a line to its team's webhook alone, and the other teams' to the general one", async () => {
  const { cluster, told, run } = await withTeams();
  await cluster.addApp('/shop/web', HTTP_APP, { http: 0.96 });
  await cluster.addApp('/shop/etl', { ...HTTP_APP, PACER_TEAM: 'Data' }, { http: 0.96 });
  await cluster.addApp('/shop/new', { ...TYPO, PACER_TEAM: 'data' });
  await cluster.addApp('/constructor/x', TYPO);
  await run();
  expect(['shop', 'data', 'general'].map(told)).toEqual([
    [['/shop/web']],
    [['/shop/new', '/shop/etl']],
    [['/constructor/x']],
  ]);
});

it('sends news of the whole cluster to every URL, once', async () => {
  const { cluster, told, run, hook } = await withTeams();
  const [webhook, shop] = [`${hook.url}/general/`, `${hook.url}/shop/`];
  const env = { PACER_CREDENTIALS: JSON.stringify({ webhook, webhooks: { shop, cart: shop } }) };
  for (const answer of [reply(403), undefined]) {
    cluster.intercept = () => answer;
    await run(env);
  }
  const news = [['Passes fail'], ['Passes work again.']];
  expect([told('general'), told('shop')]).toEqual([news, news]);
});

it('leaves out scalings with PACER_NOTIFY=trouble, in a shell and on Lambda', async () => {
  const { cluster, told, run, env } = await withTeams();
  await cluster.addApp('/shop/web', HTTP_APP, { http: 0.96 });
  await cluster.addApp('/data/typo', TYPO);
  await run({ PACER_NOTIFY: 'Trouble' });
  const aws = await startFunctions({
    ...env,
    MARATHON_URL: cluster.marathon.url,
    PACER_NOTIFY: 'trouble',
  });
  await aws.invoke('collect', SCHEDULED);
  expect(cluster.writes()).toHaveLength(2);
  expect([told('shop'), told('data')]).toEqual([[], [['/data/typo'], ['/data/typo']]]);
  expect((await run({ PACER_NOTIFY: 'troubles' })).stderr).toContain('did you mean trouble?');
});

it("lets no team's many troubles push out another's, in its own message or a shared one", async () => {
  const { cluster, told, run } = await withTeams();
  for (let index = 0; index < 45; index++) {
    for (const team of ['data', 'noisy'])
      await cluster.addApp(`/${team}/${index}`, TYPO, { instances: 0 });
  }
  await cluster.addApp('/shop/web', HTTP_APP, { http: 0.96 });
  await cluster.addApp('/quiet/web', { ...HTTP_APP, PACER_MAX: '10' }, { http: 0.9 });
  await run();
  expect(told('shop')).toEqual([['/shop/web']]);
  expect(told('general')[0]).toContain('/quiet/web');
  await run();
  expect(told('data').map(({ length }) => length)).toEqual([41, 5]);
});

describe('a message that is lost', () => {
  it('is tried again until its trouble is told, for that team alone and without the URL', async () => {
    const { cluster, answers, told, run } = await withTeams();
    for (const id of ['/shop/a', '/data/a']) await cluster.addApp(id, TYPO);
    answers.shop = () => reply(500);
    const { stderr } = await run();
    expect(stderr).toContain('the webhook of shop answered 500');
    expect(stderr).not.toContain('s3cret');
    await run();
    answers.shop = undefined;
    await run().then(() => run());
    expect(told('shop')).toEqual([['/shop/a'], ['/shop/a'], ['/shop/a']]);
    expect(told('data')).toEqual([['/data/a']]);
  });

  it('is tried again if it said that passes fail', async () => {
    const { cluster, answers, told, run } = await withTeams();
    cluster.intercept = () => reply(403);
    for (const answer of [reply(500), 'ok', 'ok']) {
      for (const name of ['general', 'shop', 'data']) answers[name] = () => answer;
      await run();
    }
    expect(told('general')).toEqual([['Passes fail'], ['Passes fail']]);
  });

  it('is tried again if it told of an outage', async () => {
    const { cluster, answers, told, env } = await withTeams();
    const loads = [];
    for (const id of 'abcdefghij')
      loads.push((await cluster.addApp(`/${id}`, HTTP_APP, { instances: 4 })).load);
    const { context, skip } = await inProcessPacer({ ...cluster.env, ...env });
    const outages = () =>
      told('shop')
        .flat()
        .filter((line) => line === 'Outage').length;
    for (const name of ['general', 'shop', 'data'])
      answers[name] = () => (hasFailed ? 'ok' : reply(500));
    let hasFailed = false;
    for (let minute = 0; minute < 18; minute++) {
      if (minute === 11) for (const load of loads) load.http = 0.05;
      skip(60);
      const { report, notifications } = await collect(context, { dryRun: false });
      await notify(context, notifications, Date.parse(report.startedAt));
      hasFailed = outages() > 0;
    }
    expect(outages()).toBe(2);
  });

  it('keeps no other team waiting, and is sent only twice if it may have arrived', async () => {
    const { cluster, answers, told, run } = await withTeams();
    for (const id of ['/shop/a', '/data/a']) await cluster.addApp(id, TYPO);
    answers.shop = async () => {
      await eventually(() => expect(told('data')).toHaveLength(1));
      return 'ok';
    };
    answers.data = () => new Promise(() => {});
    const { stderr } = await run();
    expect(stderr).toMatch(/^pacer: the webhook of data failed: [^;]*$/);
    await run().then(() => run());
    expect([told('shop').length, told('data').length]).toEqual([1, 2]);
  });
});

it.each([
  [{ shop: 'ftp://hooks.invalid/s3cret' }, 'webhooks.shop'],
  [{ 'https://hooks.invalid/s3cret': 'shop' }, 'the name of each team and then its URL'],
  [{ shop: 'http://127.0.0.1:1/s3cret', Shop: 'http://127.0.0.1:1/' }, 'names a team twice'],
])('refuses wrong webhooks, and repeats no URL', async (webhooks, fault) => {
  const { run } = await withTeams();
  const { stderr } = await run({ PACER_CREDENTIALS: JSON.stringify({ webhooks }) });
  expect(stderr).toContain(fault);
  expect(stderr).not.toContain('s3cret');
});
