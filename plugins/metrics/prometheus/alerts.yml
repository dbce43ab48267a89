# Load with `rule_files` in prometheus.yml. Test with `promtool test rules alerts.test.yml`.
groups:
  - name: executor
    rules:
      # A hand-off queue has capacity 0, so there this fires when every thread is busy.
      - alert: ExecutorSaturated
        expr: >
          executor_active_threads >= executor_pool_max_threads
          and executor_queued_tasks >= 0.8 * executor_queue_capacity_tasks
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} has every thread busy and its queue nearly full.

      # For a queue with a high bound or none. Timers that are not due are queued too, but they
      # leave the workers idle.
      - alert: ExecutorBacklogGrowing
        expr: >
          executor_queued_tasks > 1000
          and deriv(executor_queued_tasks[10m]) > 0
          and (executor_active_threads >= executor_pool_size_threads or executor_paused == 1)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} gets tasks faster than it runs them.

      # Refusals during a shutdown are part of every deployment.
      - alert: ExecutorRefusingTasks
        expr: rate(executor_rejected_tasks_total{reason!="shut_down"}[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} keeps refusing tasks ({{ $labels.reason }}).

      # The submitters of these tasks got no error.
      - alert: ExecutorDroppingTasks
        expr: rate(executor_ended_tasks_total{outcome=~"discarded|expired"}[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} keeps dropping tasks unrun ({{ $labels.outcome }}).

      # The two rules below need the pool's `stuck_after` setting.
      - alert: ExecutorTasksStuck
        expr: executor_stuck_tasks > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Pool {{ $labels.name }} has {{ $value }} stuck task(s).

      - alert: ExecutorAllThreadsStuck
        expr: executor_stuck_tasks >= executor_pool_max_threads
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Pool {{ $labels.name }} has lost every thread to stuck tasks.
