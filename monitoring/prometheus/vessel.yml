# Aboard. Put the vessel's name in place of VESSEL.
global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: keelwatch
    static_configs:
      - targets: ["127.0.0.1:9477"]
        labels: {vessel: VESSEL}

# For a fleet, uncomment these. What a dropped link holds back is sent when it returns, for about two hours.
#remote_write:
#  - url: http://shore.example:9090/api/v1/write
#    queue_config: {max_shards: 1, batch_send_deadline: 5s}
