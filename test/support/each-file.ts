import { beforeEach } from 'vitest';
import './offline.js';
import { resetClock } from './clock.js';

beforeEach(resetClock);
