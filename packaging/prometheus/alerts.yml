# Alert rules for the metrics of `iqr web`, scraped under the job name "iqr".
# `iqr doctor` explains each of them on the host itself.
groups:
  - name: iqr
    rules:
      - alert: IqrNotWatched
        expr: up{job="iqr"} == 0 or time() - iqr_last_look_timestamp_seconds > 300
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "iqr web on {{ $labels.instance }} gives no fresh figures"

      - alert: IqrHubUnreadable
        expr: iqr_hub_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Hub {{ $labels.hub }} is damaged, missing or closed to iqr web"

      - alert: IqrHubNotInstalled
        expr: iqr_hub_installed == 0 and iqr_hub_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No program has attached to hub {{ $labels.hub }}, so its queues are unwatched"

      - alert: IqrHubStalled
        expr: iqr_hub_stalled == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "A stopped process holds up hub {{ $labels.hub }}"

      # A journal needs some of its room for cleaning.
      - alert: IqrHubNearItsLimit
        expr: >
          iqr_hub_region_used_bytes / iqr_hub_region_limit_bytes >= 0.8
          or iqr_hub_container_live_bytes / iqr_hub_container_limit_bytes >= 0.6
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Hub {{ $labels.hub }} is near its limit on memory or disk"

      - alert: IqrSpaceLow
        expr: >
          iqr_hub_disk_free_bytes < clamp_max(iqr_hub_disk_size_bytes / 10, 2 ^ 30)
          or iqr_hub_memory_free_bytes < clamp_max(iqr_hub_memory_size_bytes / 10, 2 ^ 30)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A file system of hub {{ $labels.hub }} is nearly full"

      - alert: IqrQueueNearlyFull
        expr: >
          (iqr_queue_messages / iqr_queue_limit_messages >= 0.9 or iqr_queue_bytes / iqr_queue_limit_bytes >= 0.9)
          unless on (instance, hub, queue) iqr_queue_info{volatile="true"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.hub }}/{{ $labels.queue }} is at 90% of its limit or more"

      - alert: IqrMessagesWaiting
        expr: >
          iqr_queue_oldest_age_seconds > 300
          and on (instance, hub, queue) iqr_queue_info{volatile="false", expiring="false", dead_letters="false"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A message has been on {{ $labels.hub }}/{{ $labels.queue }} for over five minutes"

      - alert: IqrMessageRedelivered
        expr: iqr_queue_oldest_deliveries >= 5
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The oldest message on {{ $labels.hub }}/{{ $labels.queue }} keeps coming back"

      - alert: IqrDeadLetters
        expr: iqr_queue_messages > 0 and on (instance, hub, queue) iqr_queue_info{dead_letters="true"}
        labels: {severity: warning}
        annotations:
          summary: "Messages were set aside on {{ $labels.hub }}/{{ $labels.queue }}"

      - alert: IqrMessagesLost
        expr: >
          increase(iqr_queue_lost_total[10m]) > 0
          unless on (instance, hub, queue) iqr_queue_info{volatile="true"}
        labels: {severity: warning}
        annotations:
          summary: "Messages for {{ $labels.hub }}/{{ $labels.queue }} expired or found no reader"

      - alert: IqrRouterDown
        expr: iqr_router_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The router at {{ $labels.router }} does not answer"

      - alert: IqrRouteDown
        expr: iqr_route_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Route {{ $labels.route }} to {{ $labels.peer }} is down or stopped"

      - alert: IqrMessagesInDoubt
        expr: iqr_route_in_doubt_messages > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Messages of route {{ $labels.route }} wait for {{ $labels.peer }} to come back"
