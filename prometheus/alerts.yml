# Alert rules for the metrics of `pacer serve`. Each stands for the CloudWatch alarms that its
# annotation `alarm` names, and like them fires when its condition held in so many of the last
# minutes. Give each cluster's Pacer a `job` of its own.
groups:
  - name: pacer
    interval: 1m
    rules:
      - record: pacer:app_trouble
        expr: >-
          max by (job, app, team, trouble)
          (pacer_app_trouble * on (job, instance, app) group_left (team) pacer_app_info)

      # Alerts that should wake someone

      # The last known time is used, so that this also fires when Pacer can't be scraped.
      - alert: PacerNoPass
        expr: >-
          time() - max by (job) (max_over_time(pacer_last_pass_timestamp_seconds[1d])) >= 240
          or absent_over_time(pacer_last_pass_timestamp_seconds[1d])
        for: 1m
        labels: { severity: page }
        annotations:
          alarm: no-pass
          summary: "No pass has finished for five minutes, so every app stays at its present size."
          description: Check that Pacer runs and can be scraped, and read its log. Scale by hand meanwhile.
      - alert: PacerPassesFail
        expr: count_over_time((max by (job) (pacer_pass_failing) == 1)[5m:1m]) >= 2
        labels: { severity: page }
        annotations:
          alarm: collect-fails, scale-fails, scale-calls-fail
          summary: "Passes fail, so apps may not be scaled."
          description: Run pacer status for the cause. Check Marathon and the store.
      - alert: PacerOrdersRefused
        expr: >-
          count_over_time((max by (job)
          (pacer_apps_refused >= 2 and pacer_apps_refused > pacer_apps_scaled))[5m:1m]) >= 3
        labels: { severity: page }
        annotations:
          alarm: orders-refused
          summary: "The orders of several apps fail, and more fail than succeed."
          description: Run pacer status to see why. Check Marathon's leader, its deployments and Pacer's permissions.
      - alert: PacerBlind
        expr: >-
          count_over_time(((count by (job) (pacer:app_trouble{trouble="no-data"}) >= 2)
          > max by (job) (pacer_apps_with_data))[8m:1m]) >= 5
        labels: { severity: page }
        annotations:
          alarm: blind
          summary: "Most apps have a signal without a value."
          description: Run pacer explain on one of them. Check that agents, task ports and external sources can be reached.
      - alert: PacerOutage
        expr: count_over_time((max by (job) (pacer_outage) == 1)[5m:1m]) >= 2
        labels: { severity: page }
        annotations:
          alarm: outage
          summary: "Many apps lost most of their usual load, and Pacer holds their counts."
          description: Check the load balancers, DNS and shared dependencies. Run pacer resume if the fall is real.
      # Remove these two if Pacer is not meant to reach Mesos.
      - alert: PacerNoLeader
        expr: count_over_time((max by (job) (pacer_mesos_leader_elected) == 0)[5m:1m]) >= 3
        labels: { severity: page }
        annotations:
          alarm: no-leader
          summary: "No leading Mesos master can be reached."
          description: Run pacer check. Look at the masters, ZooKeeper's quorum and the route from Pacer.
      - alert: PacerMesosCheckFails
        expr: count_over_time((max by (job) (pacer_mesos_check_failing) == 1)[5m:1m]) >= 2
        labels: { severity: page }
        annotations:
          alarm: monitor-fails
          summary: "Mesos can't be asked for its leader, so its loss could go unseen."
          description: Run pacer check. The master may refuse Pacer's login, or Marathon may not name it.

      # Alerts that can wait for the morning. Those of an app have the labels `app` and `team`.

      - alert: PacerWrongSettings
        expr: count_over_time(pacer:app_trouble{trouble="wrong-settings"}[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: wrong-settings
          summary: "{{ $labels.app }} has a wrong setting, and is not being scaled."
          description: Run pacer explain to see the setting and its fix.
      - alert: PacerNoData
        expr: count_over_time(pacer:app_trouble{trouble="no-data"}[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: no-data
          summary: "{{ $labels.app }} has a signal without a value."
          description: Run pacer explain, and check that the signal's source can be reached.
      - alert: PacerAppFails
        expr: count_over_time(pacer:app_trouble{trouble="failed"}[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: apps-fail
          summary: "{{ $labels.app }} keeps failing, and may not be scaled."
          description: Run pacer status for the cause, such as refused orders.
      - alert: PacerOverTargetAtMax
        expr: count_over_time(pacer:app_trouble{trouble="over-target-at-max"}[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: over-target-at-max
          summary: "{{ $labels.app }} is over its target and at its max."
          description: Check that the load is real and not a slow dependency, then raise max.
      - alert: PacerOverloaded
        expr: count_over_time(pacer:app_trouble{trouble="overloaded"}[3m:1m]) >= 2
        labels: { severity: notice }
        annotations:
          alarm: overloaded
          summary: "{{ $labels.app }} is overloaded, and is getting no more serving tasks."
          description: Run pacer status. Look for a stuck deployment, tasks that do not start, or a pause.
      - alert: PacerCollapsed
        expr: count_over_time(pacer:app_trouble{trouble="collapsed"}[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: collapsed
          summary: "{{ $labels.app }} lost most of its usual load, and keeps its instances."
          description: Check its dependencies and its balancer. Run pacer resume APP if the fall is real.
      - alert: PacerClusterFull
        expr: count_over_time(pacer:app_trouble{trouble="cluster-full"}[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: cluster-full
          summary: "{{ $labels.app }} lacks room."
          description: Add agents, or give apps that matter less priority=low.
      - alert: PacerLimitedByConstraint
        expr: count_over_time(pacer:app_trouble{trouble="constraint"}[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: limited-by-constraint
          summary: "{{ $labels.app }} can't grow because of its constraints or fixed ports."
          description: Add agents that meet them, or loosen them.
      - alert: PacerWaitingForSlot
        expr: count_over_time(pacer:app_trouble{trouble="waiting-for-slot"}[3m:1m]) >= 2
        labels: { severity: notice }
        annotations:
          alarm: waiting-for-slot
          summary: "{{ $labels.app }} has waited over five minutes for a deployment slot."
          description: Look for Pacer's unfinished deployments in Marathon, or raise PACER_MAX_DEPLOYMENTS.
      - alert: PacerBlueGreenHold
        expr: count_over_time(pacer:app_trouble{trouble="blue-green"}[70m:1m]) >= 65
        labels: { severity: notice }
        annotations:
          alarm: blue-green-hold
          summary: "{{ $labels.app }} and its other colour have been held for over an hour."
          description: Finish or roll back the deploy, so that one colour is at zero.
      - alert: PacerWebhookFails
        expr: count_over_time((max by (job) (pacer_webhook_failing) == 1)[5m:1m]) >= 5
        labels: { severity: notice }
        annotations:
          alarm: webhook-fails
          summary: "A webhook does not take Pacer's messages."
          description: Pacer's log names the team. Check its URL, its certificate and the route to it.
      - alert: PacerCannotLeave
        expr: count_over_time(pacer:app_trouble{trouble="cannot-leave"}[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: cannot-leave
          summary: "{{ $labels.app }} is to leave Pacer, and does not get back to its baseline."
          description: Run pacer status to see what it waits for. Do not remove Pacer yet.
      - alert: PacerDrainStalled
        expr: count_over_time((max by (job) (pacer_drains_stalled) >= 1)[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: drain-stalled
          summary: "A drain has made no progress for 30 minutes."
          description: Run pacer status to see what holds it. Mend that, or run pacer undrain.

      # Without PACER_AGENT_GROUPS these have no series, and stay quiet.

      - alert: PacerPoolFails
        expr: count_over_time((max by (job) (pacer_pool_trouble{trouble="failed"}) == 1)[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: pool-fails
          summary: "The pool fails, so machines may be neither added nor ended."
          description: Run pacer status for the cause, and pacer check.
      - alert: PacerPoolSilent
        expr: >-
          count_over_time((max by (job) (pacer_last_pass_timestamp_seconds)
          - max by (job) (pacer_pool_last_run_timestamp_seconds) > 90)[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: pool-silent
          summary: "Passes run and the pool does not, so the cluster keeps its size."
          description: >-
            Read Pacer's log, and run pacer check. If you have removed the pool, silence this
            alert: it ends a day after the pool's last run.
      - alert: PacerMachineNotJoined
        expr: count_over_time((max by (job) (pacer_pool_trouble{trouble="not-joined"}) == 1)[5m:1m]) >= 3
        labels: { severity: notice }
        annotations:
          alarm: machine-not-joined
          summary: "A machine has not become an agent within 15 minutes, so the pool orders no more."
          description: Run pacer status for its id. Look at the group's activities and the machine's boot log.
      - alert: PacerPoolTrouble
        expr: count_over_time((max by (job) (pacer_pool_trouble{trouble!~"failed|not-joined"}) == 1)[15m:1m]) >= 10
        labels: { severity: notice }
        annotations:
          alarm: pool-trouble
          summary: "The pool can't size a group, as when it is at its maximum."
          description: Run pacer status for the cause, and pacer check.
