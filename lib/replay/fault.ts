export class TraceFault extends Error {
  constructor(line: number | undefined, cause: string) {
    super(line === undefined ? cause : `line ${line}: ${cause}`);
  }
}
