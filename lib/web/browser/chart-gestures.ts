/// <reference lib="dom" />

/** What pointers can ask of a chart. Positions are pixels from the left of the window. */
type Gestures = {
  point(x: number, isTouch: boolean): void;
  leave(): void;
  /** What lay at `from` is now at `to`, and everything is `factor` times as wide. */
  pinch(from: number, to: number, factor: number): void;
};

/** Fingers that are one above the other would otherwise zoom wildly. */
const LEAST_SPREAD = 20;

/** A mouse or one finger points. Two fingers zoom and move the view. */
export function watchGestures(box: HTMLElement, { point, leave, pinch }: Gestures): void {
  const fingers = new Map<number, number>();
  const grip = (): { middle: number; spread: number } => {
    const [a = 0, b = 0] = fingers.values();
    return { middle: (a + b) / 2, spread: Math.max(LEAST_SPREAD, Math.abs(a - b)) };
  };

  box.addEventListener('pointerdown', ({ pointerId, pointerType, clientX }) => {
    if (pointerType !== 'touch') return;
    fingers.set(pointerId, clientX);
    if (fingers.size === 1) point(clientX, true);
    else leave();
  });
  box.addEventListener('pointermove', ({ pointerId, pointerType, clientX }) => {
    if (fingers.size < 2) return point(clientX, pointerType === 'touch');
    const before = grip();
    fingers.set(pointerId, clientX);
    const after = grip();
    pinch(before.middle, after.middle, after.spread / before.spread);
  });
  // A finger that lifts leaves its reading on the screen.
  box.addEventListener('pointerleave', ({ pointerId }) => fingers.delete(pointerId) || leave());
  // The browser has taken the finger for scrolling.
  box.addEventListener('pointercancel', leave);
}
