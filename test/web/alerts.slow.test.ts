import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ALARMS, alertFor, RULES_FILE } from '../support/alerts.js';
import { describeWith } from '../support/needs.js';
import { tempDir } from '../support/servers.js';

const BEGIN = 20;
const END = 200;
const TARGET = 'job="pacer",instance="host:9190"';

/** Each series has one value while all is well, and another in trouble. `stale` is no series. */
const trouble = (app, name) => ({
  [`pacer_app_info{${TARGET},app="${app}",team="shop"}`]: [1, 1],
  [`pacer_app_trouble{${TARGET},app="${app}",trouble="${name}"}`]: ['stale', 1],
});
const gauges = (values) =>
  Object.fromEntries(
    Object.entries(values).map(([name, both]) => [`pacer_${name}{${TARGET}}`, both]),
  );

const APP_TROUBLES = {
  'apps-fail': 'failed',
  'limited-by-constraint': 'constraint',
  'blue-green-hold': 'blue-green',
};
const twoBlind = { ...trouble('/a', 'no-data'), ...trouble('/b', 'no-data') };
const poolTrouble = (name) => ({
  [`pacer_pool_trouble{${TARGET},trouble="${name}"}`]: ['stale', 1],
});
const CLUSTER_TROUBLES = {
  PacerDrainStalled: gauges({ drains_stalled: [0, 1] }),
  PacerPoolFails: poolTrouble('failed'),
  PacerMachineNotJoined: poolTrouble('not-joined'),
  PacerPoolTrouble: poolTrouble('at-max'),
  PacerPoolSilent: gauges({
    last_pass_timestamp_seconds: [600, 600],
    pool_last_run_timestamp_seconds: [541, 481],
  }),
  PacerPassesFail: gauges({ pass_failing: [0, 1] }),
  PacerOrdersRefused: gauges({ apps_refused: [0, 2], apps_scaled: [0, 1] }),
  PacerBlind: { ...twoBlind, ...gauges({ apps_with_data: [3, 1] }) },
  PacerOutage: gauges({ outage: [0, 1] }),
  PacerNoLeader: gauges({ mesos_leader_elected: [1, 0] }),
  PacerMesosCheckFails: gauges({ mesos_check_failing: [0, 1] }),
  PacerWebhookFails: gauges({ webhook_failing: [0, 1] }),
};

const inTrouble = (series, isBad) =>
  Object.entries(series).map(([name, [well, bad]]) => ({
    series: name,
    values: Array.from({ length: END }, (_, minute) => (isBad(minute) ? bad : well)).join(' '),
  }));

/** `firing` gives, by minute, the labels of the alert that fires then, or false. */
function expectAlerts(alert, input_series, firing) {
  const promql_expr_test = Object.entries(firing).map(([minute, labels]) => ({
    expr: `count without (alertname, alertstate, trouble) (ALERTS{alertname="${alert}",alertstate="firing"})`,
    eval_time: `${minute}m`,
    exp_samples: labels ? [{ labels: `{${labels}}`, value: 1 }] : [],
  }));
  const file = join(tempDir(), 'test.yml');
  const tests = [{ interval: '1m', input_series, promql_expr_test }];
  writeFileSync(file, JSON.stringify({ rule_files: [RULES_FILE], tests }));
  const { status, stdout, stderr } = spawnSync('promtool', ['test', 'rules', file], {
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
}

describeWith(['promtool'], 'the alert rules', () => {
  const counted = ALARMS.filter(({ name }) => name !== 'no-pass' && alertFor(name));

  it.each(counted)('$name fires after $minutes of $window minutes, as on AWS', (alarm) => {
    const { name, severity, minutes, window } = alarm;
    const { alert } = alertFor(name);
    const series = CLUSTER_TROUBLES[alert] ?? trouble('/a', APP_TROUBLES[name] ?? name);
    const ofApp = CLUSTER_TROUBLES[alert] ? '' : ',app="/a",team="shop"';
    // The trouble has as long a break as the alarm allows, and then ends.
    const last = BEGIN + window - 1;
    const isBad = (minute) => minute === BEGIN || (minute > last - minutes + 1 && minute <= last);
    expectAlerts(alert, inTrouble(series, isBad), {
      [last - 1]: false,
      [last]: `job="pacer",severity="${severity}"${ofApp}`,
      [last + 2]: false,
    });
  });

  it.each([
    ['PacerOrdersRefused', gauges({ apps_refused: [0, 1], apps_scaled: [0, 0] })],
    ['PacerOrdersRefused', gauges({ apps_refused: [0, 2], apps_scaled: [0, 2] })],
    ['PacerBlind', { ...trouble('/a', 'no-data'), ...gauges({ apps_with_data: [1, 0] }) }],
    ['PacerBlind', { ...twoBlind, ...gauges({ apps_with_data: [4, 2] }) }],
  ])('%s pages nobody for one app, or for half of them', (alert, series) => {
    expectAlerts(
      alert,
      inTrouble(series, () => true),
      { 30: false },
    );
  });

  const PAGE = 'job="pacer",severity="page"';
  const series = `pacer_last_pass_timestamp_seconds{${TARGET}}`;

  it.each([
    ['passes stop', '0+60x20 1200x20'],
    ['Pacer is gone', '0+60x20 stale'],
  ])('no-pass fires five minutes after %s', (_, values) => {
    expectAlerts('PacerNoPass', [{ series, values }], { 19: false, 24: false, 25: PAGE, 40: PAGE });
  });

  it('no-pass fires if Pacer was never scraped, and not if it has moved to another host', () => {
    expectAlerts('PacerNoPass', [], { 5: 'severity="page"' });
    const moved = { series: series.replace('host:', 'other:'), values: '_x21 1260+60x20' };
    expectAlerts('PacerNoPass', [{ series, values: '0+60x20 stale' }, moved], { 40: false });
  });
});
