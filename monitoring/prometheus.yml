rule_files:
  - rules.yml

scrape_configs:
  - job_name: hermes-watch
    scrape_interval: 30s
    # For servers that were started with --token:
    # authorization: {credentials_file: /etc/prometheus/hermes-watch.token}
    static_configs:
      # One for each machine: here this one, and a tunnel to another.
      - targets: ["127.0.0.1:9330", "127.0.0.1:9331"]
