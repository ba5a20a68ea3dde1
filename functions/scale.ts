import middy from '@middy/core';
import { scaleRequestOf } from '../lib/lambda/events.js';
import { pack } from '../lib/lambda/payload.js';
import { lambdaContext } from '../lib/lambda/runtime.js';
import { scale } from '../lib/pass/scale.js';

export const handler = middy().handler(async (event) => pack(await scale(lambdaContext(), scaleRequestOf(event))));
