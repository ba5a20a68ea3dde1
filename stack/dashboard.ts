type Panel = { title: string; stat: 'Sum' | 'Maximum' | 'Minimum'; metrics: string[] };

const PASS_PANELS: Panel[] = [
  { title: 'Passes and orders', stat: 'Sum', metrics: ['PassesFinished', 'AppsScaled'] },
  {
    title: 'Faults',
    stat: 'Sum',
    metrics: ['OrdersRefused', 'ScaleFailures', 'ProbeFailures', 'WebhookFailures', 'Outage'],
  },
  { title: 'Seconds a pass', stat: 'Maximum', metrics: ['PassSeconds'] },
  {
    title: 'Managed apps',
    stat: 'Maximum',
    metrics: ['AppsManaged', 'AppsWithData', 'AppsPaused'],
  },
  {
    title: 'Apps in trouble',
    stat: 'Maximum',
    metrics: [
      'AppsFailed',
      'AppsWithWrongSettings',
      'AppsWithoutData',
      'AppsOverTargetAtMax',
      'AppsOverloaded',
      'AppsCollapsed',
      'AppsHeldByBlueGreen',
    ],
  },
  {
    title: 'Apps that wait for room or a slot',
    stat: 'Maximum',
    metrics: ['AppsWaitingForOffers', 'AppsLimitedByConstraint', 'AppsWaitingForSlot'],
  },
  { title: 'CPUs short', stat: 'Maximum', metrics: ['CpusShort'] },
  { title: 'Memory short', stat: 'Maximum', metrics: ['MemoryShortMegabytes'] },
];

const MONITOR_PANELS: Panel[] = [
  { title: 'Mesos leader', stat: 'Minimum', metrics: ['LeaderElected'] },
  {
    title: 'Agents',
    stat: 'Maximum',
    metrics: ['AgentsActive', 'AgentsInactive', 'AgentsUnreachable'],
  },
  {
    title: 'Allocated',
    stat: 'Maximum',
    metrics: ['CpusAllocatedPercent', 'MemoryAllocatedPercent', 'DiskAllocatedPercent'],
  },
  { title: 'Free CPUs', stat: 'Minimum', metrics: ['FreeCpus', 'LargestSlotCpus'] },
  {
    title: 'Free memory',
    stat: 'Minimum',
    metrics: ['FreeMemoryMegabytes', 'LargestSlotMemoryMegabytes'],
  },
  { title: 'Tasks', stat: 'Maximum', metrics: ['TasksRunning', 'TasksUnreachable'] },
  {
    title: 'Tasks that ended',
    stat: 'Maximum',
    metrics: [
      'TasksFailedPerMinute',
      'TasksFinishedPerMinute',
      'TasksKilledPerMinute',
      'TasksLostPerMinute',
    ],
  },
];

export const dashboardResources = (stack: string, region: string, hasMonitor: boolean): object => ({
  Dashboard: {
    Type: 'AWS::CloudWatch::Dashboard',
    Properties: {
      DashboardName: `${stack}-${region}`,
      DashboardBody: dashboardBody(stack, region, hasMonitor),
    },
  },
});

function dashboardBody(stack: string, region: string, hasMonitor: boolean): string {
  const panels = hasMonitor ? [...PASS_PANELS, ...MONITOR_PANELS] : PASS_PANELS;
  const functions = ['collect', 'probe', 'scale', ...(hasMonitor ? ['monitor'] : [])];
  const chart = (title: string, stat: string, metrics: string[][]): object => ({
    type: 'metric',
    width: 8,
    height: 6,
    properties: { title, stat, metrics, region, period: 60, view: 'timeSeries' },
  });
  const query = [
    `SOURCE '/aws/lambda/${stack}-collect'`,
    "filter message = 'decision' and outcome in ['scaled', 'failed']",
    'fields @timestamp, app, outcome, `from`, `to`, reasons.0.text',
    'sort @timestamp desc',
    'limit 50',
  ].join(' | ');

  return JSON.stringify({
    widgets: [
      ...panels.map(({ title, stat, metrics }) =>
        chart(
          title,
          stat,
          metrics.map((name) => ['Pacer', name, 'service', stack]),
        ),
      ),
      chart(
        'Function errors',
        'Sum',
        functions.map((name) => ['AWS/Lambda', 'Errors', 'FunctionName', `${stack}-${name}`]),
      ),
      {
        type: 'log',
        width: 24,
        height: 8,
        properties: { title: 'Latest changes and failures', region, query, view: 'table' },
      },
    ],
  });
}
