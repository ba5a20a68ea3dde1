import { Document, visit } from 'yaml';
import { escapeInQuotes, printable } from '../../base/text.js';
import type { Scopes } from '../../operate/edit/export.js';

export function settingsFileText(apps: Scopes): string {
  const document = new Document({ apps }, { aliasDuplicateObjects: false });
  visit(document, {
    // Only double quotes can hold an escape.
    Scalar(_key, scalar) {
      const { value } = scalar;
      if (typeof value === 'string' && printable(value) !== value) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeInQuotes(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }), 'yaml');
}
