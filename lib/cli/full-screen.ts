import { once } from 'node:events';
import { emitKeypressEvents, type Key } from 'node:readline';
import type { Shell } from './shell.js';
import { whenInterrupted } from './watch.js';

/** The alternate screen, with no cursor and no wrapping. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[?7h\x1b[?25h\x1b[?1049l';
const CLEAR = '\x1b[H\x1b[J';

export type FullScreen = { draw(): void; closed: AbortSignal; whenClosed: Promise<unknown> };

/**
 * Takes over the terminal until q or Ctrl-C,
 * and draws again after each key and each change of size.
 */
export function openFullScreen(
  shell: Shell,
  render: (rows: number) => string,
  onKey: (name: string) => void,
): FullScreen {
  const [stdin, stdout] = [shell.stdin(), shell.stdout];
  const quit = new AbortController();
  const closed = AbortSignal.any([quit.signal, whenInterrupted(shell)]);
  const draw = (): void => {
    const rows = stdout.rows || 24;
    if (!closed.aborted) stdout.write(CLEAR + render(rows).split('\n').slice(0, rows).join('\n'));
  };

  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on('keypress', (_text, { name = '', ctrl }: Key) => {
    if (name === 'q' || (ctrl && name === 'c')) quit.abort();
    onKey(name);
    draw();
  });
  closed.addEventListener('abort', () => {
    stdin.setRawMode(false).pause();
    stdout.write(LEAVE);
  });
  stdout.on('resize', draw).write(ENTER);
  draw();
  return { draw, closed, whenClosed: once(closed, 'abort') };
}
