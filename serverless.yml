# One stack serves one cluster, and is named pacer-STAGE. See docs/deploy.md.
# dist/deploy.cjs is built from stack/options.ts, and turns the parameters into values.
service: pacer
frameworkVersion: "4"
configValidationMode: error
useDotenv: true
# Built from stack/plugin.ts. It checks what you set, and says where a deploy goes. It also adds
# the permissions for a secret and a VPC, and applies a company's parameters to every resource.
plugins: [./dist/plugin.mjs]

# Give each of these as `--param name=value`, or as a variable in the shell or in .env.STAGE.
params:
  default:
    # The VPC from which the functions reach the cluster, as comma-separated ids.
    subnets: ${env:PACER_SUBNETS, ''}
    securityGroups: ${env:PACER_SECURITY_GROUPS, ''}
    # Who gets the alarms that should wake someone, and who gets the rest.
    pageEmail: ${env:PACER_PAGE_EMAIL, ''}
    noticeEmail: ${env:PACER_NOTICE_EMAIL, ''}
    # Topics that you already have, in place of the stack's own. See docs/monitoring.md.
    pageTopic: ${env:PACER_PAGE_TOPIC, ''}
    noticeTopic: ${env:PACER_NOTICE_TOPIC, ''}
    # With true, the end of an alarm is announced too.
    recoveries: ${env:PACER_RECOVERIES, ''}
    # With false, the monitor function and its alarms are left out.
    monitor: ${env:PACER_MONITOR, ''}
    logRetentionDays: ${env:PACER_LOG_RETENTION_DAYS, ''}
    # Your own KMS key, if the secret in PACER_CREDENTIALS is encrypted with one.
    credentialsKey: ${env:PACER_CREDENTIALS_KEY, ''}
    # What a company may require of a stack. See docs/security.md.
    permissionsBoundary: ${env:PACER_PERMISSIONS_BOUNDARY, ''}
    tags: ${env:PACER_TAGS, ''}
    kmsKey: ${env:PACER_KMS_KEY, ''}
    deletionProtection: ${env:PACER_DELETION_PROTECTION, ''}
    deploymentBucket: ${env:PACER_DEPLOYMENT_BUCKET, ''}

custom:
  stack: pacer-${sls:stage}
  company: ${file(dist/deploy.cjs):company}
  # If a variable is set when you deploy, these functions get it. A wrong or misspelt one stops the deploy.
  variables:
    MARATHON_URL: [collect, scale, monitor, inspect, pool]
    MESOS_URL: [collect, probe, scale, monitor, inspect, pool]
    DCOS_URL: [collect, probe, scale, monitor, inspect, pool]
    PACER_CREDENTIALS: [collect, probe, scale, monitor, inspect, pool]
    PACER_SHADOW: [collect, inspect, pool]
    PACER_MAX_DEPLOYMENTS: [scale, inspect]
    PACER_CHECK_ROOM: [scale, inspect]
    PACER_DISABLE_TASK_RESOURCE_COLLECTION: [collect, inspect]
    PACER_METRICS: [collect, monitor]
    PACER_WEBHOOK_URL: [collect, pool]
    PACER_NOTIFY: [collect, pool]
    PACER_SURVIVE: [collect, scale, inspect, pool]
    PACER_AGENT_GROUPS: [inspect, pool]
    PACER_AGENT_SCALING: [inspect, pool]
  # The signals declare their own, such as PACER_HAPROXY_URL and PACER_PROMETHEUS_URL.
  signalVariablesGoTo: [collect, inspect]

provider:
  name: aws
  region: ${opt:region, env:AWS_REGION, env:AWS_DEFAULT_REGION, 'us-east-1'}
  runtime: nodejs24.x
  architecture: arm64
  memorySize: 1024
  timeout: 60
  versionFunctions: false
  logRetentionInDays: ${file(dist/deploy.cjs):logRetentionDays, 30}
  # { subnetIds, securityGroupIds } from the parameters above. Without them there is no VPC.
  vpc: ${file(dist/deploy.cjs):vpc, null}
  stackTags: ${self:custom.company.tags, null}
  deletionProtection: ${self:custom.company.deletionProtection, null}
  # Without a name, the stack makes a bucket of its own.
  deploymentBucket:
    name: ${self:custom.company.deploymentBucket, null}
    blockPublicAccess: true

# `npm run build` bundles each function into one file. Its zip holds that file, its source map, and
# the licences of the packages in it.
package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**", dist/functions/THIRD-PARTY-NOTICES.txt]

functions:
  collect:
    description: Measures every managed app, then calls scale
    handler: dist/functions/collect.handler
    package: { patterns: [dist/functions/collect.mjs, dist/functions/collect.mjs.map] }
    # With !GetAtt, the framework would add a DependsOn that cfn-lint rejects as redundant.
    role: !Sub ${CollectRole.Arn}
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}
      PACER_TABLE: !Ref Table
      PACER_PROBE_FUNCTION: ${self:custom.stack}-probe
      PACER_SCALE_FUNCTION: ${self:custom.stack}-scale
    events:
      - schedule: rate(1 minute)
    # A failed pass is not retried, because the next one starts within a minute.
    maximumRetryAttempts: 0
    maximumEventAge: 60

  probe:
    description: Reads a share of the agents and tasks for collect
    handler: dist/functions/probe.handler
    package: { patterns: [dist/functions/probe.mjs, dist/functions/probe.mjs.map] }
    role: !Sub ${ProbeRole.Arn}
    timeout: 35
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}

  scale:
    description: Decides for each app and gives Marathon its orders
    handler: dist/functions/scale.handler
    package: { patterns: [dist/functions/scale.mjs, dist/functions/scale.mjs.map] }
    role: !Sub ${ScaleRole.Arn}
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}
      PACER_TABLE: !Ref Table

  monitor:
    description: Sends the master's KPIs and agent aggregates to CloudWatch
    handler: dist/functions/monitor.handler
    package: { patterns: [dist/functions/monitor.mjs, dist/functions/monitor.mjs.map] }
    role: !Sub ${MonitorRole.Arn}
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}
      PACER_TABLE: !Ref Table
    events:
      - schedule: rate(1 minute)
    maximumRetryAttempts: 0
    maximumEventAge: 60

  inspect:
    description: Reads the cluster for `pacer --stage`, and changes nothing
    handler: dist/functions/inspect.handler
    package: { patterns: [dist/functions/inspect.mjs, dist/functions/inspect.mjs.map] }
    role: !Sub ${InspectRole.Arn}
    timeout: 120
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}
      PACER_TABLE: !Ref Table

  # This one is left out, with its role and its alarms, unless PACER_AGENT_GROUPS is set.
  pool:
    description: Sizes the Auto Scaling groups of the agents
    handler: dist/functions/pool.handler
    package: { patterns: [dist/functions/pool.mjs, dist/functions/pool.mjs.map] }
    role: !Sub ${PoolRole.Arn}
    environment:
      POWERTOOLS_SERVICE_NAME: ${self:custom.stack}
      PACER_TABLE: !Ref Table
    events:
      - schedule: rate(1 minute)
    maximumRetryAttempts: 0
    maximumEventAge: 60

resources:
  - ${file(stack/roles.yml)}
  - ${file(stack/people.yml)}
  - ${file(stack/alarms.yml)}
  # This one is computed, in stack/dashboard.ts.
  - ${file(dist/deploy.cjs):dashboard}

  - Resources:
      Table:
        Type: AWS::DynamoDB::Table
        # The table outlives the stack, unless the deploy that made it fails.
        DeletionPolicy: RetainExceptOnCreate
        UpdateReplacePolicy: Retain
        Properties:
          BillingMode: PAY_PER_REQUEST
          AttributeDefinitions:
            - { AttributeName: pk, AttributeType: S }
            - { AttributeName: sk, AttributeType: S }
          KeySchema:
            - { AttributeName: pk, KeyType: HASH }
            - { AttributeName: sk, KeyType: RANGE }
          TimeToLiveSpecification: { AttributeName: expiresAt, Enabled: true }
          PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

    # EventBridge would otherwise retry a failed delivery for a day.
    extensions:
      CollectEventsRuleSchedule1:
        Properties:
          Targets:
            - Id: collect
              Arn: !GetAtt CollectLambdaFunction.Arn
              RetryPolicy: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      MonitorEventsRuleSchedule1:
        Properties:
          Targets:
            - Id: monitor
              Arn: !GetAtt MonitorLambdaFunction.Arn
              RetryPolicy: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }
      PoolEventsRuleSchedule1:
        Properties:
          Targets:
            - Id: pool
              Arn: !GetAtt PoolLambdaFunction.Arn
              RetryPolicy: { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 }

    Outputs:
      TableName: { Description: PACER_TABLE for the pacer command, Value: !Ref Table }
      InspectFunction: { Description: What pacer --stage calls, Value: !Ref InspectLambdaFunction }
      PageTopic: { Description: Alarms that should wake someone, Value: !Ref PageTopic }
      NoticeTopic: { Description: Alarms that can wait for the morning, Value: !Ref NoticeTopic }
