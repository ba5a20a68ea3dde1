import { describe } from 'vitest';
import { startDynalite } from '../support/dynamo.js';
import { dynamoContract } from './contract.js';

describe('the store on dynalite', () => dynamoContract(startDynalite));
