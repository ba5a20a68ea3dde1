export type Check = {
  name: string;
  level: 'ok' | 'warning' | 'fault';
  detail: string;
  fix?: string;
};
