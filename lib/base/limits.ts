const KIB = 1024;
export const MIB = 1024 * KIB;

/** Every limit on input. docs/limits.md lists them for users. */
export const LIMITS = {
  /** Marathon's list of apps and the master's state: about 60 MiB at 100,000 tasks. */
  clusterReplyBytes: 128 * MIB,
  agentReplyBytes: 16 * MIB,
  uwsgiReplyBytes: 4 * MIB,
  httpReplyBytes: 1 * MIB,
  /** The memory that all unfinished replies from one kind of peer may use together. */
  bufferedBytes: { central: 320 * MIB, agent: 128 * MIB, task: 64 * MIB },
  /** A reply up to this size does not count towards `bufferedBytes`. */
  smallReplyBytes: 16 * KIB,
  /** A larger reply from an agent or a task is checked against `nesting` and `replyValues`. */
  uncheckedReplyBytes: 256 * KIB,
  replyValues: 500_000,
  settingsFileBytes: 4 * MIB,
  /** In a folder of settings files and below it. */
  folderEntries: 10_000,
  fileTokens: 500_000,
  aliasedBytes: 4 * MIB,
  backends: 100_000,
  haproxyReplyBytes: 64 * MIB,
  /** This is small because Pacer needs only one series, and any app's owner can write the query. */
  prometheusReplyBytes: 1 * MIB,
  rabbitmqReplyBytes: 1 * MIB,
  traceBytes: 64 * MIB,
  traceRows: 1_000_000,
  /** Two years. */
  traceMinutes: 1_052_640,
  nesting: 64,
  settingLength: 4096,
  /** For one app. Each is a request in every pass. */
  queues: 20,
  /** An id is part of a key in the store. */
  idLength: 512,
  /** DynamoDB refuses an item over 400 KB. */
  storedItemBytes: 256 * KIB,
  /** A reason or an error, as it is stored. */
  storedTextLength: 8192,
  instances: 1_000_000,
};
