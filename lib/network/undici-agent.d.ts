/** undici's Agent by itself. The package's index also loads fetch, WebSocket, caches and mocks. */
declare module 'undici/lib/dispatcher/agent.js' {
  import { Agent } from 'undici';

  export default Agent;
}
