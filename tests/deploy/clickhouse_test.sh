# shellcheck shell=bash
# The guide's ClickHouse recipe finds the slow rank, and may be run twice.
source tests/deploy/common.sh
use_build
start_daemon

cat >clickhouse.xml <<END
<yandex>
  <logger><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>9000</tcp_port>
  <path>$scratch/clickhouse/</path>
  <mark_cache_size>10000000</mark_cache_size>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
  </default></users>
</yandex>
END
clickhouse-server --config-file clickhouse.xml &>clickhouse.log &
eventually clickhouse-client --query 'SELECT 1'

for _ in 1 2; do bash -eo pipefail -c "$(recipe ClickHouse)" >answer; done
cat answer
expect "the slowest rank" "$(head -1 answer | cut -f2)" 2
expect "events" "$(clickhouse-client --query 'SELECT count() FROM events FINAL')" \
  "$(tracectl query --count)"
