// Undoes what copying from a web page, a chat or a Markdown file does to text.

/** The closing quote is optional, so that an unclosed one is not searched again and again. */
const QUOTED = String.raw`"[^"\\\n\p{Zl}\p{Zp}]*(?:\\.[^"\\\n\p{Zl}\p{Zp}]*)*"?|'[^'\n\p{Zl}\p{Zp}]*'?`;
const QUOTED_OR_ODD = new RegExp(
  String.raw`(${QUOTED})|(\p{Cf})|([\p{Zl}\p{Zp}])|(?! )\p{Zs}`,
  'gu',
);

/**
 * Turns no-break and other odd spaces and line breaks into plain ones, and drops invisible
 * characters. Text in quotes stays as it is, since a query may have to match it exactly.
 */
export function withPlainSpaces(text: string): string {
  return text.replace(QUOTED_OR_ODD, (_odd, quoted, invisible, lineBreak) => {
    if (quoted) return quoted;
    if (invisible) return '';
    return lineBreak ? '\n' : ' ';
  });
}

export const isFence = (line: string): boolean =>
  /^(`{3,9}|~{3,9}) ?[\w .="{}-]{0,80}$/.test(line.trim());

/** Empties the first and the last line if they are Markdown fences. Line numbers stay the same. */
export function withoutFence(text: string): string {
  const start = text.length - text.trimStart().length;
  const end = text.trimEnd().length;
  const firstLine = text.slice(start, start + 100).split(/[\r\n]/)[0] ?? '';
  const lastBreak = Math.max(text.lastIndexOf('\n', end - 1), text.lastIndexOf('\r', end - 1));
  const rest = isFence(text.slice(lastBreak + 1, end)) ? text.slice(0, lastBreak + 1) : text;
  return isFence(firstLine) ? rest.slice(0, start) + rest.slice(start + firstLine.length) : rest;
}
