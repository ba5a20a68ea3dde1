import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { marked } from 'marked';
import ts from 'typescript';
import { expect, it } from 'vitest';

function firstExampleUnder(heading) {
  const tokens = marked.lexer(readFileSync('docs/development.md', 'utf8'));
  const start = tokens.findIndex(({ type, text }) => type === 'heading' && text === heading);
  return tokens.slice(start).find(({ type }) => type === 'code').text;
}

it('compiles the example of "Adding a signal", and the registry with it', () => {
  const registryPath = resolve('lib/signals/registry.ts');
  const registry = readFileSync(registryPath, 'utf8').replace('MODULES = [', '$&lines, ');
  // An unused import is an error, so this also fails if the module did not get into the list.
  const sources = new Map([
    [resolve('lib/signals/lines.ts'), firstExampleUnder('Adding a signal')],
    [registryPath, `import { lines } from './lines.js';\n${registry}`],
  ]);

  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) => sources.has(path) || ts.sys.fileExists(path);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], options, host);

  const errors = [...sources.keys()].flatMap((path) =>
    ts.getPreEmitDiagnostics(program, program.getSourceFile(path)),
  );
  expect(ts.formatDiagnostics(errors, host)).toBe('');
});
