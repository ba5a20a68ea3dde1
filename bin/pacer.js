#!/usr/bin/env node
import { existsSync } from 'node:fs';

const command = new URL('../dist/cli/pacer.js', import.meta.url);
if (!existsSync(command)) (await import('./first-build.js')).buildOrExit();
await import(command);
