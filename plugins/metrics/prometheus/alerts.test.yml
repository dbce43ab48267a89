rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: saturation needs busy threads and a nearly full queue, for a while
    interval: 1m
    input_series:
      - { series: 'executor_active_threads{name="full"}', values: 4x10 }
      - { series: 'executor_pool_max_threads{name="full"}', values: 4x10 }
      - { series: 'executor_queued_tasks{name="full"}', values: 90x7 0x3 }
      - { series: 'executor_queue_capacity_tasks{name="full"}', values: 100x10 }
      - { series: 'executor_active_threads{name="roomy"}', values: 4x10 }
      - { series: 'executor_pool_max_threads{name="roomy"}', values: 4x10 }
      - { series: 'executor_queued_tasks{name="roomy"}', values: 70x10 }
      - { series: 'executor_queue_capacity_tasks{name="roomy"}', values: 100x10 }
      - { series: 'executor_active_threads{name="hand-off"}', values: 3x10 }
      - { series: 'executor_pool_max_threads{name="hand-off"}', values: 4x10 }
      - { series: 'executor_queued_tasks{name="hand-off"}', values: 0x10 }
      - { series: 'executor_queue_capacity_tasks{name="hand-off"}', values: 0x10 }
    alert_rule_test:
      - { alertname: ExecutorSaturated, eval_time: 4m }
      - alertname: ExecutorSaturated
        eval_time: 6m
        exp_alerts:
          - exp_labels: { name: full, severity: warning }
            exp_annotations:
              summary: Pool full has every thread busy and its queue nearly full.
      - { alertname: ExecutorSaturated, eval_time: 9m }

  - name: a backlog counts while it grows, unless it is timers that are not due
    interval: 1m
    input_series:
      - { series: 'executor_queued_tasks{name="growing"}', values: 2000+500x20 }
      - { series: 'executor_active_threads{name="growing"}', values: 2x20 }
      - { series: 'executor_pool_size_threads{name="growing"}', values: 2x20 }
      - { series: 'executor_queued_tasks{name="draining"}', values: 20000-500x20 }
      - { series: 'executor_active_threads{name="draining"}', values: 2x20 }
      - { series: 'executor_pool_size_threads{name="draining"}', values: 2x20 }
      - { series: 'executor_queued_tasks{name="timers"}', values: 2000+500x20 }
      - { series: 'executor_active_threads{name="timers"}', values: 0x20 }
      - { series: 'executor_pool_size_threads{name="timers"}', values: 2x20 }
      - { series: 'executor_paused{name="timers"}', values: 0x20 }
      - { series: 'executor_queued_tasks{name="paused"}', values: 2000+500x20 }
      - { series: 'executor_active_threads{name="paused"}', values: 0x20 }
      - { series: 'executor_pool_size_threads{name="paused"}', values: 2x20 }
      - { series: 'executor_paused{name="paused"}', values: 1x20 }
    alert_rule_test:
      - { alertname: ExecutorBacklogGrowing, eval_time: 10m }
      - alertname: ExecutorBacklogGrowing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { name: growing, severity: warning }
            exp_annotations:
              summary: Pool growing gets tasks faster than it runs them.
          - exp_labels: { name: paused, severity: warning }
            exp_annotations:
              summary: Pool paused gets tasks faster than it runs them.

  - name: refusals count if they go on, and not at shutdown
    interval: 1m
    input_series:
      - { series: 'executor_rejected_tasks_total{name="web", reason="saturated"}', values: 0+5x20 }
      - { series: 'executor_rejected_tasks_total{name="web", reason="shut_down"}', values: 0+5x20 }
      - series: 'executor_rejected_tasks_total{name="burst", reason="saturated"}'
        values: 0x8 500x11
    alert_rule_test:
      - alertname: ExecutorRefusingTasks
        eval_time: 12m
        exp_alerts:
          - exp_labels: { name: web, reason: saturated, severity: warning }
            exp_annotations:
              summary: Pool web keeps refusing tasks (saturated).

  - name: tasks that the pool drops count, and those their owners cancel do not
    interval: 1m
    input_series:
      - { series: 'executor_ended_tasks_total{name="web", outcome="expired"}', values: 0+5x20 }
      - { series: 'executor_ended_tasks_total{name="web", outcome="discarded"}', values: 0+5x20 }
      - { series: 'executor_ended_tasks_total{name="web", outcome="cancelled"}', values: 0+5x20 }
    alert_rule_test:
      - alertname: ExecutorDroppingTasks
        eval_time: 12m
        exp_alerts:
          - exp_labels: { name: web, outcome: discarded, severity: warning }
            exp_annotations:
              summary: Pool web keeps dropping tasks unrun (discarded).
          - exp_labels: { name: web, outcome: expired, severity: warning }
            exp_annotations:
              summary: Pool web keeps dropping tasks unrun (expired).

  - name: one stuck task warns, and one on every thread is critical
    interval: 1m
    input_series:
      - { series: 'executor_stuck_tasks{name="leaking"}', values: 1x7 2x3 0x3 }
      - { series: 'executor_pool_max_threads{name="leaking"}', values: 2x15 }
      - { series: 'executor_stuck_tasks{name="slow"}', values: 0x4 1 1 0x8 }
      - { series: 'executor_pool_max_threads{name="slow"}', values: 2x15 }
    alert_rule_test:
      - alertname: ExecutorTasksStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: { name: leaking, severity: warning }
            exp_annotations:
              summary: Pool leaking has 1 stuck task(s).
      - { alertname: ExecutorAllThreadsStuck, eval_time: 6m }
      - alertname: ExecutorAllThreadsStuck
        eval_time: 10m
        exp_alerts:
          - exp_labels: { name: leaking, severity: critical }
            exp_annotations:
              summary: Pool leaking has lost every thread to stuck tasks.
      - { alertname: ExecutorTasksStuck, eval_time: 13m }
