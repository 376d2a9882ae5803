# An OpenTelemetry Collector for brood.json. It needs the contrib distribution: otelcol-contrib --config collector.yaml
receivers:
  otlp:
    protocols:
      http:
        # This takes data from anyone who can reach it. Add `auth` and `tls` unless only your runners can.
        endpoint: 0.0.0.0:4318

exporters:
  # Remote write keeps one sample for each job. The `prometheus` exporter would not do: between two scrapes it keeps
  # only the last job, and then repeats that.
  prometheus_remote_write:
    http:
      endpoint: http://localhost:9090/api/v1/write
  # Any store of traces, such as Tempo or Jaeger.
  otlp_http:
    endpoint: http://tempo:4318

service:
  pipelines:
    # There is no batch processor, since Prometheus refuses a whole batch for one sample that is too old.
    metrics:
      receivers: [otlp]
      exporters: [prometheus_remote_write]
    traces:
      receivers: [otlp]
      exporters: [otlp_http]
