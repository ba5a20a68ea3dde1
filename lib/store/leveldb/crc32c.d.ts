// The package has types only for its plain CRC-32, whose functions are the same.
declare module 'crc-32/crc32c.js' {
  export * from 'crc-32';
}
