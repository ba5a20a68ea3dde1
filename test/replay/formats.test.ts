import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseTrace } from '../../lib/replay/trace.js';
import { pacer } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

const START = 1_772_409_600;
const WEB = [7, 7, 12.125, 12, 1200, 12];
const API = [1, 2, 3, 4, 5, 6];

const epoch = (minute) => START + 60 * minute;
const iso = (minute) => new Date(epoch(minute) * 1000).toISOString().replace('.000Z', '+00:00');
const csv = (...lines) => lines.flat().join('\n');
const plainRows = WEB.map((load, minute) => `${iso(minute)},${load}`);

const matrix = (series) =>
  Object.entries(series).map(([app, loads]) => ({
    metric: { __name__: 'rps', app },
    values: loads.map((load, minute) => [epoch(minute), String(load)]),
  }));
const prometheus = (series) =>
  JSON.stringify({ status: 'success', data: { resultType: 'matrix', result: matrix(series) } });
const statistics = (fieldsOf) =>
  JSON.stringify(
    {
      Label: 'RequestCount',
      Datapoints: [3, 0, 5, 1, 4, 2].map((minute) => ({
        Timestamp: iso(minute),
        ...fieldsOf(minute),
        Unit: 'Count',
      })),
    },
    null,
    4,
  );
const page = (Id, Label, loads, minutes) => ({
  Id,
  Label,
  Timestamps: minutes.map(iso),
  Values: minutes.map((minute) => loads[minute]),
  StatusCode: 'Complete',
});
const metricData = JSON.stringify({
  MetricDataResults: [
    page('m1', 'api', API, [5, 4, 3, 2, 1, 0]),
    page('m2', 'web', WEB, [5, 4, 3]),
    page('m2', 'web', WEB, [2, 1, 0]),
  ],
});
const grafanaRows = (name, loads) =>
  loads.map((load, minute) => `"${name}";"${iso(minute)}";${load === 12.125 ? '12.1250' : load}`);
const grafana = csv(
  'sep=;',
  'Series;Time;Value',
  grafanaRows('10.0.0.1:80', API),
  grafanaRows('{app=""web""}', WEB),
);

const RANGE = '2026-03-01T00:00:00.123456789Z,2026-03-03T00:00:00.123456789Z';
const ANNOTATIONS = [
  '#group,false,false,true,true,false,false,true,true,true',
  '#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string',
  '#default,mean,,,,,,,,',
];
const FLUX_HEADER = ',result,table,_start,_stop,_time,_value,_field,_measurement,app';
const fluxRows = (table, tags, loads) =>
  loads.map((load, minute) => `,,${table},${RANGE},${iso(minute)},${load},${tags}`);
const flux = csv(ANNOTATIONS, FLUX_HEADER, fluxRows(0, 'rps,http,web', WEB), '');
const fluxTables = csv(
  ANNOTATIONS,
  FLUX_HEADER,
  fluxRows(0, 'rps,http,api', API),
  fluxRows(1, 'errors,http,web', API),
  '',
  ANNOTATIONS,
  ',result,table,_start,_stop,_time,_value,app,_field,_measurement',
  fluxRows(2, 'web,rps,http', WEB),
);
const pivoted = csv(
  ',result,table,_time,app,errors,rps',
  WEB.map((load, minute) => `,_result,0,${iso(minute)},web,1,${load}`),
);
const graphiteRows = (name, loads) =>
  loads.map((load, minute) => `${name},${iso(minute).slice(0, 19).replace('T', ' ')},${load}`);
const graphite = csv(graphiteRows('stats.api', ['', ...API]), graphiteRows('stats.web', WEB));

const BOTH = prometheus({ 'web-admin': API, web: WEB });
const FORMS = {
  prometheus: [prometheus({ web: WEB })],
  'a label': [BOTH, 'app=web'],
  "a label's value": [BOTH, 'web'],
  'a whole name': [BOTH, 'rps{app="web"}'],
  'a number': [BOTH, '2'],
  promtool: [JSON.stringify(matrix({ web: WEB }))],
  'get-metric-statistics': [statistics((minute) => ({ Sum: WEB[minute] }))],
  'two statistics': [statistics((minute) => ({ Average: 1, Sum: WEB[minute] })), 'sum'],
  'a percentile': [statistics((minute) => ({ ExtendedStatistics: { p99: WEB[minute] } }))],
  'get-metric-data by label': [metricData, 'web'],
  'get-metric-data by id': [metricData, 'm2'],
  'grafana rows': [grafana, 'app=web'],
  'grafana columns': [
    csv(
      'Time,web,api',
      plainRows.map((row) => `${row},1`),
    ),
    'web',
  ],
  "InfluxDB's annotated CSV": [flux],
  "InfluxDB's CSV without annotations": [csv(FLUX_HEADER, fluxRows(0, 'rps,http,web', WEB))],
  "InfluxDB's CSV from a spreadsheet": [flux.replaceAll(',', ';').replace('12.125', '12,1250')],
  "InfluxDB's tables, by two tags": [fluxTables, 'app=web,rps'],
  "InfluxDB's results, by name": [
    csv(flux, flux.replace('mean', 'max').replace(',7,', ',9,')),
    'mean',
  ],
  "InfluxDB's windows": [
    csv(
      ',result,table,_start,_stop,_value',
      WEB.map((load, minute) => `,_result,${minute},${iso(minute - 1)},${iso(minute)},${load}`),
    ),
  ],
  "InfluxDB's pivoted fields": [pivoted, 'rps'],
  "InfluxQL's CSV": [
    csv(
      'name,tags,time,mean',
      API.map((load, minute) => `http,app=api,${epoch(minute)}000000000,${load}`),
      WEB.map((load, minute) => `http,app=web,${epoch(minute)}000000000,${load}`),
    ),
    'app=web',
  ],
  "Graphite's CSV": [graphite, 'web'],
  "Graphite's CSV with a header": [csv('name,time,value', graphite), 'stats.web'],
  'one Graphite series': [csv(graphiteRows('5xx', WEB))],
  'one Graphite series, by name': [csv(graphiteRows('stats.web', WEB)), 'web'],
  "Graphite's functions and tags": [
    csv(graphiteRows('"sumSeries(a,b)"', API), graphiteRows('rps;app=web;dc=1', WEB)),
    'app=web',
  ],
  'Graphite series named by numbers': [csv(graphiteRows(500, API), graphiteRows(200, WEB)), '200'],
  'a note before the time': [
    csv(plainRows.map((row, minute) => `${minute < 3 ? 'am' : 'pm'},${row}`)),
  ],
  'a CSV in a fence': [csv('```csv', graphite, '```', ''), 'web'],
  'JSON in a fence': [csv('```json', BOTH, '```'), 'web'],
  'a total': [csv('Time,Load', plainRows, 'Total,"1,250.125"')],
  'several summaries': [csv('Time,Load', plainRows, ',', 'Grand Total:,1250', 'Average,208')],
  'a total of series rows': [csv(grafana, 'Total;;1271'), 'web'],
};

it.each(Object.entries(FORMS))('reads %s', (_name, [text, series]) => {
  expect(parseTrace(text, { series })).toMatchObject({ start: START * 1000, loads: WEB });
});

it.each([
  [BOTH, undefined, '2 series (1: rps{app="web-admin"}; 2: rps{app="web"}): choose one with'],
  [BOTH, 'rps', '"rps" fits 2 series'],
  [grafana, 'db', 'no series is named "db" (1: 10.0.0.1:80; 2: {app="web"})'],
  [graphite, undefined, '2 series (1: stats.api; 2: stats.web): choose one with --series'],
  [fluxTables, undefined, '3 series (1: _field=rps,_measurement=http,app=api,result=mean; 2:'],
  [fluxTables, 'web', '"web" fits 2 series'],
  [pivoted, undefined, '2 series (1: errors app=web; 2: rps app=web)'],
  [csv(flux, ',error,reference', ',out of memory,576'), undefined, 'InfluxDB: "out of memory"'],
  [flux.slice(0, -16), undefined, 'line 10: 7 cells where 10 belong'],
  [csv(ANNOTATIONS, FLUX_HEADER), undefined, 'no rows with a load'],
  [prometheus({}), undefined, 'JSON has no data points'],
  [prometheus({ web: [1, '+Inf'] }), undefined, 'data point 2: "+Inf" is not a load'],
  [BOTH.slice(0, 90), undefined, 'not valid JSON'],
  [`// last week\n${BOTH}`, undefined, "not valid JSON: Unexpected token '/'"],
  ['{"status":"success","data":{"resultType":"vector","result":[]}}', undefined, 'use query_range'],
  ['{"status":"error","errorType":"bad_data","error":"parse error"}', undefined, '"parse error"'],
  ['{"Datapoints":[{}]}', undefined, 'JSON is not as CloudWatch writes it'],
  [`[[${epoch(0)},1],\n[${epoch(1)},2]]`, undefined, 'this JSON is not a trace'],
  ['{"id":"/web"}', undefined, 'this JSON is not a trace'],
])('says why it refuses case %#', (text, series, message) => {
  expect(() => parseTrace(text, { series })).toThrow(message);
});

it('replay gives every form the result of the plain CSV', async () => {
  const replay = (text, series = undefined) => {
    const path = join(tempDir(), 'trace');
    writeFileSync(path, text);
    return pacer(['replay', path, '--json', ...(series ? ['--series', series] : [])]);
  };
  const forms = [
    'a label',
    'two statistics',
    'get-metric-data by id',
    'grafana rows',
    'a total',
    "InfluxDB's annotated CSV",
    "Graphite's CSV",
  ];
  const [expected, unchosen, ...results] = await Promise.all([
    replay(csv(plainRows)),
    replay(BOTH),
    ...forms.map((name) => replay(...FORMS[name])),
  ]);
  expect(expected.json().ordered).toHaveLength(WEB.length);
  expect(results.map(({ json }) => json())).toEqual(forms.map(() => expected.json()));
  expect([unchosen.code, unchosen.stderr]).toEqual([1, expect.stringContaining('--series')]);
});
