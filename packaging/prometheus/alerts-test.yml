# promtool test rules alerts-test.yml
rule_files: [alerts.yml]
evaluation_interval: 30s
tests:
  - name: each rule fires for its trouble, and for nothing that is meant to be so
    interval: 1m
    input_series:
      - {series: 'up{job="iqr", instance="gone"}', values: 0x20}
      - {series: 'up{job="iqr", instance="a"}', values: 1x20}
      - {series: 'iqr_last_look_timestamp_seconds{instance="a"}', values: 0+60x20}
      - {series: 'iqr_hub_up{hub="BAD"}', values: 0x20}
      - {series: 'iqr_hub_installed{hub="BAD"}', values: 0x20}
      - {series: 'iqr_hub_up{hub="IDLE"}', values: 1x20}
      - {series: 'iqr_hub_installed{hub="IDLE"}', values: 0x20}
      - {series: 'iqr_hub_stalled{hub="H"}', values: 1x20}
      - {series: 'iqr_hub_region_used_bytes{hub="H"}', values: 90x20}
      - {series: 'iqr_hub_region_limit_bytes{hub="H"}', values: 100x20}
      - {series: 'iqr_hub_disk_free_bytes{hub="H"}', values: 5x20}
      - {series: 'iqr_hub_disk_size_bytes{hub="H"}', values: 100x20}
      - {series: 'iqr_hub_disk_free_bytes{hub="LARGE"}', values: 5e10x20}
      - {series: 'iqr_hub_disk_size_bytes{hub="LARGE"}', values: 1e12x20}
      - {series: 'iqr_queue_info{queue="Q", volatile="false", expiring="false", dead_letters="false"}', values: 1x20}
      - {series: 'iqr_queue_messages{queue="Q"}', values: 10x20}
      - {series: 'iqr_queue_limit_messages{queue="Q"}', values: 10x20}
      - {series: 'iqr_queue_oldest_age_seconds{queue="Q"}', values: 0+60x20}
      - {series: 'iqr_queue_oldest_deliveries{queue="Q"}', values: 0+1x20}
      - {series: 'iqr_queue_lost_total{queue="Q"}', values: 0+1x20}
      - {series: 'iqr_queue_info{queue="RING", volatile="true", expiring="false", dead_letters="false"}', values: 1x20}
      - {series: 'iqr_queue_messages{queue="RING"}', values: 10x20}
      - {series: 'iqr_queue_limit_messages{queue="RING"}', values: 10x20}
      - {series: 'iqr_queue_oldest_age_seconds{queue="RING"}', values: 0+60x20}
      - {series: 'iqr_queue_lost_total{queue="RING"}', values: 0+1x20}
      - {series: 'iqr_queue_info{queue="DEAD", volatile="false", expiring="false", dead_letters="true"}', values: 1x20}
      - {series: 'iqr_queue_messages{queue="DEAD"}', values: 1x20}
      - {series: 'iqr_queue_oldest_age_seconds{queue="DEAD"}', values: 0+60x20}
      - {series: 'iqr_router_up{router="r"}', values: 0x20}
      - {series: 'iqr_route_up{route="R"}', values: 0x20}
      - {series: 'iqr_route_in_doubt_messages{route="R"}', values: 3x20}
    promql_expr_test:
      - expr: count by (alertname, hub, queue) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="IqrNotWatched"}', value: 1}
          - {labels: '{alertname="IqrHubUnreadable", hub="BAD"}', value: 1}
          - {labels: '{alertname="IqrHubNotInstalled", hub="IDLE"}', value: 1}
          - {labels: '{alertname="IqrHubStalled", hub="H"}', value: 1}
          - {labels: '{alertname="IqrHubNearItsLimit", hub="H"}', value: 1}
          - {labels: '{alertname="IqrSpaceLow", hub="H"}', value: 1}
          - {labels: '{alertname="IqrQueueNearlyFull", queue="Q"}', value: 1}
          - {labels: '{alertname="IqrMessagesWaiting", queue="Q"}', value: 1}
          - {labels: '{alertname="IqrMessageRedelivered", queue="Q"}', value: 1}
          - {labels: '{alertname="IqrMessagesLost", queue="Q"}', value: 1}
          - {labels: '{alertname="IqrDeadLetters", queue="DEAD"}', value: 1}
          - {labels: '{alertname="IqrRouterDown"}', value: 1}
          - {labels: '{alertname="IqrRouteDown"}', value: 1}
          - {labels: '{alertname="IqrMessagesInDoubt"}', value: 1}
