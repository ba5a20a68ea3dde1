import { html as escaped, raw } from 'hono/html';
import { printable } from '../base/text.js';

/** Markup that is safe to put in a page. */
export type Html = ReturnType<typeof raw>;

type Part = Html | string | number | false | null | undefined | readonly Part[];

const asText = (part: Part): unknown => {
  if (Array.isArray(part)) return part.map(asText);
  return typeof part === 'string' ? printable(part) : part;
};

/**
 * A template in which every string stays text: neither markup nor control characters get through.
 */
export const html = (strings: TemplateStringsArray, ...parts: Part[]): Html =>
  escaped(strings, ...parts.map(asText)) as Html;

/** Data for the page's script. With `<` escaped, no text in it can end the element. */
export const jsonScript = (data: unknown): Html =>
  raw(
    `<script type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`,
  );

/** A table whose first column names each row, and whose other columns are figures. */
export function figuresTable(headings: readonly string[], rows: readonly Part[][]): Html {
  const row = ([name, ...cells]: readonly Part[]): Html =>
    html`<tr><th scope="row">${name}</th>${cells.map((cell, at) => html`<td data-label="${headings[at + 1]}">${cell}</td>`)}</tr>`;
  return html`<div class="scrolls" tabindex="0"><table class="figures">
    <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
    <tbody>${rows.map(row)}</tbody>
  </table></div>`;
}

export type Tile = { name: string; figure: string; note?: Part; isBad?: boolean };

/** A row of headline figures. */
export const tiles = (all: readonly Tile[]): Html =>
  html`<dl class="tiles">${all.map(
    ({ name, figure, note, isBad }) =>
      html`<div id="tile:${name.replaceAll(' ', '-')}" class="${isBad ? 'bad' : ''}"><dt>${name}</dt><dd><b>${figure}</b>${
        note && html`<small>${note}</small>`
      }</dd></div>`,
  )}</dl>`;

export const grouped = (count: number): string => Math.round(count).toLocaleString('en');
