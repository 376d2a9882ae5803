# A Prometheus for collector.yaml: prometheus --config.file prometheus.yml --web.enable-remote-write-receiver
storage:
  tsdb:
    # A sample has the time at which its job ended, and runners do not send in that order.
    out_of_order_time_window: 24h
