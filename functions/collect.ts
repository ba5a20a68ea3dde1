import middy from '@middy/core';
import { passOptionsOf } from '../lib/lambda/events.js';
import { invoke } from '../lib/lambda/invoke.js';
import { lambdaContext, required } from '../lib/lambda/runtime.js';
import { collect } from '../lib/pass/collect.js';
import type { CollectContext } from '../lib/pass/context.js';
import { inProcess } from '../lib/pass/wiring.js';
import type { Report } from '../lib/report/types.js';

export const handler = middy<unknown, Report>().handler(async (event) => {
  const options = passOptionsOf(event);
  const { store, ...connection } = lambdaContext();
  const context: CollectContext = {
    ...inProcess(connection, store),
    scale: (request) => invoke(required('PACER_SCALE_FUNCTION'), request, request.times.storeBy),
  };
  return (await collect(context, options)).report;
});
