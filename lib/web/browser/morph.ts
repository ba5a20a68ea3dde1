import { Idiomorph } from 'idiomorph';

/** What the reader has typed or opened. The server's copy knows nothing of it. */
function isReadersOwn(attribute: string, element: Element): boolean {
  if (element.matches('details')) return attribute === 'open';
  return element.matches('input:not([type=hidden])') && attribute === 'value';
}

/**
 * Makes an element like a fresh copy of it, and changes only what differs. Elements are told apart
 * by their ids. One for which `updatedItself` says true is left alone.
 */
export function morph(
  shown: Element,
  fresh: Element,
  updatedItself: (shown: Node, fresh: Node) => boolean = () => false,
): void {
  Idiomorph.morph(shown, fresh, {
    callbacks: {
      beforeNodeMorphed: (old, next) => !updatedItself(old, next) && !old.isEqualNode(next),
      beforeAttributeUpdated: (attribute, element) => !isReadersOwn(attribute, element),
    },
  });
}
