# Ashore. Start Prometheus with --web.enable-remote-write-receiver, where only the fleet can reach it.
global:
  evaluation_interval: 15s
rule_files: [rules.yml]
