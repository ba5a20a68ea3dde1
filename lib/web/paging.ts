// Long lists are shown a page at a time. The address holds the page, so it can be shared.

import { grouped, type Html, html } from './html.js';

type Query = Record<string, string | undefined>;

/** A link to the same page with this query. Empty fields are left out. */
export function linkTo(query: Query): string {
  const given = Object.entries(query).filter((field): field is [string, string] => !!field[1]);
  return `?${new URLSearchParams(given)}`;
}

/** Renders the rows of the query's `page`, with the count and the links both above and below. */
export function paged<Row>(
  rows: readonly Row[],
  { name, perPage, query }: { name: string; perPage: number; query: Query },
  render: (shown: Row[]) => Html,
): Html {
  const pages = Math.ceil(rows.length / perPage);
  const page = Math.max(1, Math.min(pages, Math.floor(Number(query.page)) || 1));
  const first = (page - 1) * perPage;
  const shown = rows.slice(first, first + perPage);
  const links = [
    { text: 'First', to: 1, isShown: page > 2 },
    { text: 'Previous', to: page - 1, isShown: page > 1 },
    { text: 'Next', to: page + 1, isShown: page < pages },
    { text: 'Last', to: pages, isShown: page < pages - 1 },
  ].filter(({ isShown }) => isShown);
  const nav = (place: string): Html =>
    html`<nav id="${name}-${place}" aria-label="Pages of ${name}, ${place}">
      <span class="faint">${grouped(first + 1)} to ${grouped(first + shown.length)} of ${grouped(rows.length)}</span>
      ${links.map(
        ({ text, to }) =>
          html`<a id="${name}-${place}-${text}" href="${linkTo({ ...query, page: String(to) })}#${name}">${text}</a>`,
      )}
    </nav>`;
  return html`${nav('top')}${render(shown)}${pages > 1 && nav('foot')}`;
}
