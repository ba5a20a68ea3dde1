import { describe } from 'vitest';
import { startDynalite } from '../support/dynamo.js';
import { storeContract } from './contract.js';

describe('the store on dynalite', () => storeContract(startDynalite));
