import type { Course } from '../../replay/course.js';
import type { ScoreRow } from '../../replay/describe.js';
import {
  COLLAPSE_HEADINGS,
  collapseCells,
  describeCollapses,
  describeModel,
  FIXED_COUNT_NOTE,
  SCORE_HEADINGS,
  scoreCells,
  scoresWithFixedCount,
} from '../../replay/describe.js';
import type { Setup } from '../../replay/setup.js';
import { paragraph, renderTable, type Screen } from '../table.js';

export const renderScores = (rows: readonly ScoreRow[], screen: Screen): string =>
  renderTable(
    ['', ...SCORE_HEADINGS],
    rows.map((row) => [row.name, ...scoreCells(row)]),
    screen,
  );

export const renderReplay = (setup: Setup, run: Course, screen: Screen): string =>
  [
    paragraph(`${describeModel(setup.trace, setup.model)}.`, screen),
    renderScores(scoresWithFixedCount(setup, run), screen),
    paragraph(`${FIXED_COUNT_NOTE} ${describeCollapses(run.collapses)}`, screen),
    ...(run.collapses.length > 0
      ? [renderTable(COLLAPSE_HEADINGS, run.collapses.map(collapseCells), screen)]
      : []),
  ].join('\n\n');
