import { SECOND } from '../../base/clock.js';
import { timeSpan } from '../../base/format.js';

/** The server writes an age with this, and the page's script carries it on. */
export const ago = (at: number, now: number): string =>
  `${timeSpan(Math.floor((now - at) / SECOND) * SECOND)} ago`;
