// Every test process, and all that it starts, can reach AWS only at a closed loopback port.
for (const name of Object.keys(process.env)) {
  if (/^(AWS_|PACER_|MARATHON_|MESOS_|DCOS_)|^((https?|no)_)?proxy$/i.test(name))
    delete process.env[name];
}
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ACCESS_KEY_ID: 'testing',
  AWS_SECRET_ACCESS_KEY: 'testing',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  SLS_TELEMETRY_DISABLED: '1',
  SLS_NOTIFICATIONS_MODE: 'off',
});
