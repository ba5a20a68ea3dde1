import { distance } from 'fastest-levenshtein';

const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const hex = (code: number | undefined, digits: number): string =>
  (code ?? 0).toString(16).padStart(digits, '0');

/** Escapes control characters, so that untrusted text can't move the cursor or start a new line. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (character) =>
    /\s/.test(character) ? ' ' : `\\u${hex(character.codePointAt(0), 4)}`,
  );

/**
 * Escapes the control characters that JSON and YAML allow as they are inside double quotes. The
 * document then means the same, and is safe to show in a terminal.
 */
export const escapeInQuotes = (document: string, syntax: 'json' | 'yaml'): string =>
  document.replace(UNPRINTABLE, (character) => {
    if (character === '\n') return character;
    if (syntax === 'yaml' && character.length > 1) return `\\U${hex(character.codePointAt(0), 8)}`;
    return character.replace(/./gs, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`);
  });

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}...` : text;

/** Makes untrusted text short and safe enough to quote in a message. */
export const quote = (text: string): string => `"${printable(shorten(text, 80))}"`;

export const plural = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

const sortedLetters = (word: string): string => [...word].sort().join('');

/** Two swapped letters are two edits, but one typo. */
function typosBetween(typed: string, word: string): number {
  const edits = distance(typed, word);
  const isSwap =
    edits === 2 && typed.length === word.length && sortedLetters(typed) === sortedLetters(word);
  // A swap keeps every letter, so it is likelier than any other single typo.
  return isSwap ? 0.5 : edits;
}

/** The known word that a typo was probably meant to be. */
export function nearestWord(typed: string, known: readonly string[]): string | undefined {
  if (known.length === 0 || typed.length > 200) return undefined;
  const typos = known.map((word) => typosBetween(typed, word));
  const fewest = typos.reduce((a, b) => Math.min(a, b));
  const nearest = known[typos.indexOf(fewest)] ?? '';
  if (fewest <= Math.min(2, nearest.length / 2 + 0.5)) return nearest;
  return known
    .filter((word) => typed.startsWith(word) || typed.endsWith(word))
    .sort((a, b) => b.length - a.length)[0];
}

/** Shortens the UUID in a task's id to its first eight digits. */
export const shortTaskId = (id: string): string =>
  id.replace(/(\p{AHex}{8})(-\p{AHex}{4}){3}-\p{AHex}{12}/u, '$1');

const shellWord = (word: string): string =>
  /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A command that can be pasted into a shell. */
export const pacerCommand = (...words: string[]): string =>
  ['pacer', ...words].map(shellWord).join(' ');
