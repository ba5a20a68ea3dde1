import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Slugger from 'github-slugger';
import { marked } from 'marked';
import { expect, it } from 'vitest';

const PAGES = ['.', 'docs', 'bench']
  .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
  .filter((path) => path.endsWith('.md'));
const PACKAGED = ['README.md', ...JSON.parse(readFileSync('package.json', 'utf8')).files];

function tokensOf(page) {
  const tokens = [];
  marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), (token) => tokens.push(token));
  return tokens;
}

function anchorsOf(page) {
  const slugger = new Slugger();
  return tokensOf(page)
    .filter(({ type }) => type === 'heading')
    .map(({ text }) => slugger.slug(text));
}

const links = PAGES.flatMap((page) =>
  tokensOf(page)
    .filter(({ href }) => href && !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split('#');
      return { page, file: path ? join(dirname(page), path) : page, anchor };
    }),
);

it('has a file and a heading for every relative link', () => {
  const isBroken = ({ file, anchor }) =>
    !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  expect(links.filter(isBroken)).toEqual([]);
});

it('links to every page from the README', () => {
  const linked = links.filter(({ page }) => page === 'README.md').map(({ file }) => file);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual(['README.md']);
});

it('packages every file that a page links to', () => {
  const isPackaged = (file) => PACKAGED.some((entry) => `${file}/`.startsWith(`${entry}/`));
  expect(links.filter(({ file }) => !isPackaged(file))).toEqual([]);
});
