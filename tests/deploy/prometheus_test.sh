# shellcheck shell=bash
# The alert rules pass promtool, and a real Prometheus finds each metric that they use.
source tests/deploy/common.sh
use_build
alerts=$checkout/deploy/prometheus/alerts.yaml
promtool check rules --lint-fatal "$alerts"
promtool test rules "$checkout/tests/deploy/alerts_test.yaml"

python3 "$checkout/examples/simulated_job.py" live &
start_daemon --watch live --metrics 9437
cat >prometheus.yaml <<END
global: {scrape_interval: 1s}
rule_files: ["$alerts"]
scrape_configs:
  - {job_name: tracectld, static_configs: [{targets: ["127.0.0.1:9437"]}]}
END
prometheus --config.file prometheus.yaml --storage.tsdb.path data \
  --web.listen-address 127.0.0.1:9090 2>prometheus.log &

ask() { promtool query instant http://127.0.0.1:9090 "$1"; }
eventually prints '=> ' ask 'tracectl_run_step{run="live"} > 40'
eventually prints '=> ' ask '0.25 < tracectl_run_step_seconds{run="live"} < 0.4'
while read -r metric; do
  expect "$metric" "$(ask "absent($metric)")" ""
done < <(grep -oE 'tracectl_[a-z_]+' "$alerts" | sort -u)
