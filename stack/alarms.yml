# There are two topics, so that one team's typo never hides an outage. A pass can start anywhere
# within its minute, so a minute can have no data point. That is why most alarms need fewer data
# points than they have periods. Without data an alarm keeps its state, because a pass that fails
# says nothing about the apps. stack/monitoring.ts applies the parameters that change this file.
Resources:
  PageTopic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: ${self:custom.stack}-page
      Subscription: ${file(dist/deploy.cjs):pageSubscriptions}
  NoticeTopic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: ${self:custom.stack}-notice
      Subscription: ${file(dist/deploy.cjs):noticeSubscriptions}

  # Alarms that should wake someone

  NoPassAlarm:
    Type: AWS::CloudWatch::Alarm
    # cfn-lint's schema does not have WarmUpConfiguration yet.
    Metadata: { cfn-lint: { config: { ignore_checks: [E3002] } } }
    Properties:
      <<: &page
        <<:
          - &maximum-in-a-minute
            Namespace: Pacer
            Dimensions: &this-stack [{ Name: service, Value: "${self:custom.stack}" }]
            Statistic: Maximum
            Period: 60
          - &page-from-one
            <<: &from-one
              ComparisonOperator: GreaterThanOrEqualToThreshold
              Threshold: 1
              TreatMissingData: ignore
            DatapointsToAlarm: 2
            EvaluationPeriods: 5
            AlarmActions: [!Ref PageTopic]
      AlarmName: ${self:custom.stack}-no-pass
      MetricName: PassesFinished
      Statistic: Sum
      ComparisonOperator: LessThanThreshold
      TreatMissingData: breaching
      DatapointsToAlarm: 5
      # A new stack has had no pass yet.
      WarmUpConfiguration: { WarmUpPeriodDurationInMinutes: 10 }
      AlarmDescription: >-
        No pass has finished for five minutes, so every app stays at its present size. Read collect's log.
        If it is empty, check that the schedule is enabled and that Lambda is not throttled. Scale by hand meanwhile.
  OrdersRefusedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page-from-one
      AlarmName: ${self:custom.stack}-orders-refused
      DatapointsToAlarm: 3
      # One app's trouble is left to apps-fail.
      Metrics:
        - {
            Id: most_refused,
            Expression: "(refused >= 2) AND (refused > scaled)",
            ReturnData: true,
          }
        - Id: refused
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: OrdersRefused, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
        - Id: scaled
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: AppsScaled, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
      AlarmDescription: >-
        The orders of several apps fail, and more fail than succeed. Run pacer status to see why.
        Check Marathon's leader, its running deployments and the permissions of Pacer's account.
  BlindAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page-from-one
      AlarmName: ${self:custom.stack}-blind
      DatapointsToAlarm: 5
      EvaluationPeriods: 8
      # One app's trouble is left to no-data.
      Metrics:
        - { Id: most_blind, Expression: "(blind >= 2) AND (blind > measured)", ReturnData: true }
        - Id: blind
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: AppsWithoutData, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
        - Id: measured
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: AppsWithData, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
      AlarmDescription: >-
        Most apps have a signal without a value, so they can't follow that load. Run pacer explain on one of them.
        Check that the agents, task ports and external sources can be reached from Pacer's subnets.
  ScaleCallsFailAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page
      AlarmName: ${self:custom.stack}-scale-calls-fail
      MetricName: ScaleFailures
      AlarmDescription: >-
        Calls to scale fail, are throttled or can't use the table. Read the error on the "pass" line in collect's log.
        Check Lambda's concurrency limit, and that the subnets reach the Lambda and DynamoDB APIs.
  CollectFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: &function-errors { <<: *page, Namespace: AWS/Lambda, MetricName: Errors, Statistic: Sum }
      AlarmName: ${self:custom.stack}-collect-fails
      Dimensions: [{ Name: FunctionName, Value: !Ref CollectLambdaFunction }]
      AlarmDescription: >-
        collect can't list the apps or use the table, so nothing is scaled. Read the ERROR line in its log,
        and check that Marathon and DynamoDB can be reached from its subnets.
  ProbeFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page-from-one
      AlarmName: ${self:custom.stack}-probe-fails
      # A small cluster never calls probe. The passes supply the zeros with which this alarm can end.
      Metrics:
        - { Id: failures, Expression: errors + 0 * passes, ReturnData: true }
        - Id: errors
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/Lambda
              MetricName: Errors
              Dimensions: [{ Name: FunctionName, Value: !Ref ProbeLambdaFunction }]
            Stat: Sum
            Period: 60
        - Id: passes
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: PassesFinished, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
      AlarmDescription: >-
        probe fails, so some tasks go unmeasured and their apps may not scale. Read its log, and raise its memory if it ran out.
  ScaleFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *function-errors
      AlarmName: ${self:custom.stack}-scale-fails
      Dimensions: [{ Name: FunctionName, Value: !Ref ScaleLambdaFunction }]
      AlarmDescription: >-
        scale fails, so nothing is scaled. Read the ERROR line in its log, and check that the table exists and is not throttled.
  MonitorFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *function-errors
      AlarmName: ${self:custom.stack}-monitor-fails
      Dimensions: [{ Name: FunctionName, Value: !Ref MonitorLambdaFunction }]
      AlarmDescription: >-
        monitor fails or the master denies it access, so cluster metrics are missing and a lost Mesos leader
        could go unseen. Read the ERROR line in its log.
  NoLeaderAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page
      AlarmName: ${self:custom.stack}-no-leader
      MetricName: LeaderElected
      ComparisonOperator: LessThanThreshold
      DatapointsToAlarm: 3
      AlarmDescription: >-
        No leading Mesos master can be reached, so CPU and memory go unmeasured and tasks may not launch.
        Read the WARN line in monitor's log. Check the masters, ZooKeeper's quorum and the route from Pacer's subnets.
        If Pacer is not meant to reach Mesos, deploy with monitor=false.
  OutageAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *page
      AlarmName: ${self:custom.stack}-outage
      MetricName: Outage
      AlarmDescription: >-
        Many apps lost most of their usual load, so for 30 minutes only max and scheduled ceilings lower a count.
        Check the load balancers, DNS and shared dependencies.
        Run pacer pause --only in to hold longer, or pacer resume if the fall is real.

  # Alarms that can wait for the morning

  WrongSettingsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: &notice
        <<:
          - *maximum-in-a-minute
          - &notice-from-one
            <<: *from-one
            DatapointsToAlarm: 10
            EvaluationPeriods: 15
            AlarmActions: [!Ref NoticeTopic]
      AlarmName: ${self:custom.stack}-wrong-settings
      MetricName: AppsWithWrongSettings
      DatapointsToAlarm: 3
      EvaluationPeriods: 5
      AlarmDescription: >-
        An app has a wrong setting and is not being scaled. Run pacer run --dry-run to see the label and its fix, and tell the app's owner.
  NoDataAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-no-data
      MetricName: AppsWithoutData
      AlarmDescription: >-
        A signal has had no value for ten minutes, so its app can't follow that load. Read the no-data reason in
        collect's log, and check that the agents and task ports can be reached from Pacer's subnets.
  AtMaxAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-over-target-at-max
      MetricName: AppsOverTargetAtMax
      AlarmDescription: >-
        An app is over its target and at its max. Check that the load is real and not a slow dependency, then raise max.
  OverloadedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-overloaded
      MetricName: AppsOverloaded
      DatapointsToAlarm: 2
      EvaluationPeriods: 3
      AlarmDescription: >-
        An app is overloaded and is getting no more serving tasks. Run pacer status for the cause:
        usually a stuck deployment, tasks that do not start, or a pause.
  CollapsedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-collapsed
      MetricName: AppsCollapsed
      DatapointsToAlarm: 3
      EvaluationPeriods: 5
      AlarmDescription: >-
        An app lost most of its usual load, and Pacer is keeping its instances. Check its dependencies and its
        balancer. Run pacer resume APP if the fall is real.
  ClusterFullAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-cluster-full
      MetricName: AppsWaitingForOffers
      AlarmDescription: >-
        An app has lacked room for ten minutes. Add agents, or give apps that matter less priority=low;
        the cluster-full reason names what is short.
  ConstraintAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-limited-by-constraint
      MetricName: AppsLimitedByConstraint
      AlarmDescription: >-
        An app's own constraints or fixed ports have kept it from growing for ten minutes. Add agents that meet them,
        or loosen them; the constraint reason names which.
  WaitingForSlotAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-waiting-for-slot
      MetricName: AppsWaitingForSlot
      DatapointsToAlarm: 2
      EvaluationPeriods: 3
      AlarmDescription: >-
        An order has waited for a deployment slot for over five minutes. Look for Pacer's unfinished
        deployments in Marathon, or raise PACER_MAX_DEPLOYMENTS.
  BlueGreenAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-blue-green-hold
      MetricName: AppsHeldByBlueGreen
      Period: 300
      DatapointsToAlarm: 13
      EvaluationPeriods: 14
      AlarmDescription: >-
        Two colours of an app have been held for over an hour, and neither is being scaled.
        Finish or roll back the deploy, so that one colour is at zero. If both are at zero, scale the live one up once.
  AppsFailAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-apps-fail
      MetricName: AppsFailed
      AlarmDescription: >-
        An app keeps failing for a reason other than its settings, such as refused orders, and may not be scaled.
        Read the WARN lines in collect's log.
  ProbeCallsFailAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-probe-calls-fail
      MetricName: ProbeFailures
      AlarmDescription: >-
        Calls to probe are throttled or fail, so some tasks may go unmeasured. Read the WARN lines in collect's log,
        and raise the account's Lambda concurrency limit if they are throttled.
  MonitorSilentAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice-from-one
      AlarmName: ${self:custom.stack}-monitor-silent
      # This is 1 in a minute with a pass and without a sample, so a new stack stays quiet.
      Metrics:
        - { Id: silent, Expression: passes - samples, ReturnData: true }
        - Id: passes
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: PassesFinished, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
        - Id: samples
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: LeaderElected, Dimensions: *this-stack }
            Stat: SampleCount
            Period: 60
      AlarmDescription: >-
        monitor has reported nothing for ten minutes, so a lost Mesos leader would go unseen. Read its log.
        If that is empty, check that its schedule is enabled and that Lambda is not throttled.
  WebhookFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-webhook-fails
      MetricName: WebhookFailures
      # Messages may be hours apart, so the alarm follows the latest period that had any.
      Statistic: Minimum
      Period: 300
      DatapointsToAlarm: 1
      EvaluationPeriods: 1
      AlarmDescription: >-
        A webhook did not take Pacer's latest messages. Trouble is sent again, and scalings are not. The WARN line in
        collect's log names the team. Check its URL, its certificate and the route from Pacer's subnets.
  CannotLeaveAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: &prompt-notice { <<: *notice, DatapointsToAlarm: 3, EvaluationPeriods: 5 }
      AlarmName: ${self:custom.stack}-cannot-leave
      MetricName: AppsUnableToLeave
      AlarmDescription: >-
        An app that is to leave Pacer does not get back to its baseline, so Pacer must not be removed yet.
        Run pacer status to see what it waits for.
  DrainStalledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *prompt-notice
      AlarmName: ${self:custom.stack}-drain-stalled
      MetricName: DrainsStalled
      AlarmDescription: >-
        A drain has made no progress for 30 minutes, and its agent may take no tasks meanwhile.
        Run pacer status to see what holds it. Mend that, or run pacer undrain.

  # The alarms of the pool. stack/pool.ts leaves out every resource whose id begins with Pool.

  PoolFailsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *prompt-notice
      AlarmName: ${self:custom.stack}-pool-fails
      Namespace: AWS/Lambda
      MetricName: Errors
      Statistic: Sum
      Dimensions: [{ Name: FunctionName, Value: !Ref PoolLambdaFunction }]
      AlarmDescription: >-
        pool fails, so machines may be neither added nor ended. Read the ERROR line in its log, and run pacer check.
  PoolSilentAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice-from-one
      AlarmName: ${self:custom.stack}-pool-silent
      # This is 1 in a minute with a pass and without a run, so a new stack stays quiet.
      Metrics:
        - { Id: silent, Expression: passes - runs, ReturnData: true }
        - Id: passes
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: PassesFinished, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
        - Id: runs
          ReturnData: false
          MetricStat:
            Metric: { Namespace: Pacer, MetricName: PoolRuns, Dimensions: *this-stack }
            Stat: Maximum
            Period: 60
      AlarmDescription: >-
        pool has not run for ten minutes, so the cluster keeps its size. Read its log.
        If that is empty, check that its schedule is enabled and that Lambda is not throttled.
  PoolNotJoinedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *prompt-notice
      AlarmName: ${self:custom.stack}-machine-not-joined
      MetricName: MachineNotJoined
      AlarmDescription: >-
        A machine has not become an agent within 15 minutes, so the pool orders no more. Run pacer status for its id.
        Look at the group's activities and the machine's boot log.
  PoolTroubleAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *notice
      AlarmName: ${self:custom.stack}-pool-trouble
      MetricName: PoolTroubles
      AlarmDescription: >-
        The pool can't size a group: it is at its maximum, is suspended or has weights, or its machines and agents disagree.
        Run pacer status for which, and pacer check.
