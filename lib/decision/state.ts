import * as z from 'zod';
import { policyState } from './policies/registry.js';
import { waitGoalState } from './policies/wait-goal.js';
import { allotmentState } from './rules/allotment.js';
import { blueGreenState } from './rules/blue-green.js';
import { boundsState } from './rules/bounds.js';
import { collapseState } from './rules/collapse.js';
import { downWindowState } from './rules/down-window.js';
import { fallbackState } from './rules/fallback.js';
import { goingBackState } from './rules/going-back.js';
import { leaveState } from './rules/leave.js';
import { loneValueState } from './rules/lone-value.js';
import { noEffectState } from './rules/no-effect.js';
import { oneCoreState } from './rules/one-core.js';
import { overloadState } from './rules/overload.js';
import { suspensionState } from './rules/pause.js';
import { restoreState } from './rules/restore.js';
import { saturationState } from './rules/saturation.js';
import { stepState } from './rules/steps.js';
import { stuckState } from './rules/stuck.js';
import { upWindowState } from './rules/up-window.js';
import { lastSeenState } from './types.js';

/**
 * What the decision remembers of one app between passes. Each rule and policy declares its own
 * part, with the names that it has in the store. An empty object is always a safe start.
 */
export const appStateSchema = z.object({
  ...lastSeenState.shape,
  ...downWindowState.shape,
  ...saturationState.shape,
  ...stuckState.shape,
  ...noEffectState.shape,
  ...restoreState.shape,
  ...suspensionState.shape,
  ...blueGreenState.shape,
  ...boundsState.shape,
  ...stepState.shape,
  ...loneValueState.shape,
  ...oneCoreState.shape,
  ...collapseState.shape,
  ...goingBackState.shape,
  ...overloadState.shape,
  ...upWindowState.shape,
  ...fallbackState.shape,
  ...allotmentState.shape,
  ...leaveState.shape,
  ...policyState.shape,
  ...waitGoalState.shape,
});

export type AppState = z.infer<typeof appStateSchema>;
