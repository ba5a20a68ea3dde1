// The reader's place in a page: the focus, the selection, and what is on the screen.

/** The pieces of a page by which a place in it is known. */
const BLOCKS = 'th, td, dt, dd, p, li, h1, h2, h3, summary, figure, [id]';
const LANDMARKS = 'main :is(tr, dl, p, li, h2, h3, figure):not(#stale)';

type Restore = () => void;

/** One end of a selection, by the text of its block before and after it. */
type End = { block: Element; before: string; after: string };

function endAt(node: Node, offset: number): End {
  const parent = node instanceof Element ? node : node.parentElement;
  const block = parent?.closest(BLOCKS) ?? document.body;
  const range = new Range();
  range.setStart(block, 0);
  range.setEnd(node, offset);
  const before = range.toString();
  return { block, before, after: block.textContent.slice(before.length) };
}

/** Where an end is in its block's text now, going by whichever side of it is unchanged. */
function offsetNow({ block: { textContent: text }, before, after }: End): number {
  const fromEnd = after === '' || (!text.startsWith(before) && text.endsWith(after));
  return fromEnd ? text.length - after.length : Math.min(before.length, text.length);
}

function pointIn(block: Element, offset: number): [Node, number] {
  const texts = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  let left = offset;
  while (texts.nextNode()) {
    const { length } = texts.currentNode as Text;
    if (left < length) return [texts.currentNode, left];
    left -= length;
  }
  return [block, block.childNodes.length];
}

function nearestIndexOf(words: string, text: string, near: number): number | undefined {
  return [text.lastIndexOf(words, near), text.indexOf(words, near)]
    .filter((index) => index >= 0)
    .sort((a, b) => Math.abs(a - near) - Math.abs(b - near))[0];
}

function selectedRange(): Range | undefined {
  const selection = getSelection();
  return selection?.isCollapsed === false ? selection.getRangeAt(0) : undefined;
}

/** A browser cuts a selection whose text is changed or moved, even if the words are still there. */
function noteSelection(): Restore | undefined {
  const range = selectedRange();
  if (!range) return undefined;
  const words = range.toString();
  const start = endAt(range.startContainer, range.startOffset);
  const end = endAt(range.endContainer, range.endOffset);
  return () => {
    if (selectedRange()?.toString() === words) return;
    if (!start.block.isConnected || !end.block.isConnected) return;
    const [from, to] = [offsetNow(start), offsetNow(end)];
    const found =
      start.block === end.block ? nearestIndexOf(words, start.block.textContent, from) : undefined;
    getSelection()?.setBaseAndExtent(
      ...pointIn(start.block, found ?? from),
      ...pointIn(end.block, found === undefined ? to : found + words.length),
    );
  };
}

function noteFocus(): Restore {
  const focused = document.activeElement as HTMLElement | null;
  return () => {
    if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
  };
}

const topOf = (element: Element): number => element.getBoundingClientRect().top;

function isInView(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/**
 * What is selected or focused stays where it is on the screen. Without that, most of what is in
 * view does, so that one row which leaves for the top does not take the reader along.
 */
function noteScroll(): Restore {
  const range = selectedRange();
  const selected = range && endAt(range.startContainer, range.startOffset).block;
  const inUse = [selected, document.querySelector('main :focus')].find(
    (element) => element && isInView(element),
  );
  const inView = [...document.querySelectorAll(LANDMARKS)].filter(isInView);
  const tops = new Map([...inView, ...(inUse ? [inUse] : [])].map((one) => [one, topOf(one)]));
  const shiftOf = (element: Element): number => topOf(element) - (tops.get(element) ?? 0);
  const wasAtTop = scrollY === 0;
  return () => {
    const followed = inUse?.isConnected ? inUse : undefined;
    // At the top of the page, a new notice must come into view.
    if (wasAtTop && (!followed || isInView(followed))) return;
    const shifts = (followed ? [followed] : inView.filter(({ isConnected }) => isConnected))
      .map(shiftOf)
      .sort((a, b) => a - b);
    const median = shifts[Math.floor(shifts.length / 2)];
    if (median) scrollBy(0, median);
  };
}

export function keepingPlace(change: () => void): void {
  const restores = [noteFocus(), noteSelection(), noteScroll()];
  change();
  for (const restore of restores) restore?.();
}

let isPressed = false;
for (const type of ['pointerdown', 'pointermove', 'pointerup', 'pointercancel'] as const) {
  addEventListener(type, ({ buttons }) => (isPressed = buttons === 1), { capture: true });
}
// The list of a <select> swallows the end of the press that opened it.
addEventListener('input', () => (isPressed = false), { capture: true });

/** Waits out a click or a drag, which would end on something else if the page moved under it. */
export async function pointerReleased(): Promise<void> {
  while (isPressed) await new Promise((resolve) => setTimeout(resolve, 100));
}
