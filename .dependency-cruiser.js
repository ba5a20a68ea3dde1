// The import rules that `npm run lint` enforces. Type imports count unless a rule says otherwise.

/** A folder may import only from the rows below its own. */
const ROWS = [
  ['functions', 'lib/cli', 'stack'],
  ['lib/lambda', 'lib/web', 'lib/demo'],
  ['lib/operate'],
  ['lib/collect'],
  ['lib/scale', 'lib/monitor'],
  ['lib/pool'],
  ['lib/orders', 'lib/replay'],
  ['lib/store'],
  ['lib/decision'],
  ['lib/settings', 'lib/room'],
  ['lib/signals'],
  ['lib/cluster'],
  ['lib/config'],
  ['lib/http'],
  ['lib/base'],
];

const PURE_FOLDERS = '^lib/(decision|room)/';

/** The only files of other folders whose code those two may run. */
const PURE_FILES = [
  '^lib/cluster/standing\\.ts$',
  '^lib/signals/reading\\.ts$',
  '^lib/settings/schedule\\.ts$',
  '^lib/base/(clock|format|lists|text|limits)\\.ts$',
];

const SOURCE = '^(functions|lib|stack)/';
const inside = (folder) => `^${folder}/`;

const importsGoDown = ROWS.flatMap((row, index) =>
  row.map((folder) => ({
    name: 'imports-go-down',
    comment: `${folder} may import only from the rows below its own in .dependency-cruiser.js.`,
    from: { path: inside(folder) },
    to: { path: SOURCE, pathNot: [folder, ...ROWS.slice(index + 1).flat()].map(inside) },
  })),
);

const rules = [
  ...importsGoDown,
  {
    name: 'every-folder-has-a-row',
    comment: 'Give the new folder a row in .dependency-cruiser.js.',
    from: { path: SOURCE, pathNot: ROWS.flat().map(inside) },
    to: {},
  },
  {
    name: 'no-cycles',
    comment: 'Move what both files need into one of them, or into a third.',
    from: {},
    to: { circular: true },
  },
  {
    name: 'decision-does-no-io',
    comment: 'These folders use no Node built-in, and no package but zod and re2js.',
    from: { path: PURE_FOLDERS },
    to: { pathNot: [SOURCE, '(^|/)node_modules/(zod|re2js)/'] },
  },
  {
    name: 'decision-runs-only-pure-files',
    comment: 'Import only the type, or pass the value in.',
    from: { path: PURE_FOLDERS },
    to: {
      path: SOURCE,
      pathNot: [PURE_FOLDERS, ...PURE_FILES],
      dependencyTypesNot: ['type-only', 'type-import'],
    },
  },
  {
    name: 'imports-resolve',
    comment: 'The other rules cannot judge an import that is not found.',
    from: {},
    to: { couldNotResolve: true },
  },
];

export default {
  forbidden: rules.map((rule) => ({ severity: 'error', ...rule })),
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default'],
    },
  },
};
