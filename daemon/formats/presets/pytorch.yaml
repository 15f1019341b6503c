# PyTorch's watchdogs and torchrun: timeouts, exits and signals.
name: pytorch
presets: [failures, tracebacks]

rules:
  # One hang is reported up to three times, as its exception is thrown again. Its "Rank" counts
  # within the process group, so it serves only where the first report has no prefix.
  - match: '(?P<again>exception: )?(?:\[Rank (?P<rank>\d+)\] )?Watchdog caught collective operation timeout: Work[NH]CCL\((?:SeqNum=(?P<seq>\d+), )?OpType=(?P<op>\w+)(?:, NumelIn=(?P<elements>\d+))?(?:.*?Timeout\(ms\)=(?P<timeout_ms>\d+))?.*? ran for (?P<ran_ms>\d+) milliseconds'
    process: {rank: not again and rank}
    do:
      - set:
          hung_seq: seq + 0
          hung_op: op
          # Sends and receives are counted by each rank for itself.
          hung_peer: (op == "SEND" or op == "RECV" or op == "COALESCED") and 0 - 1
          hung_elements: op != "ALLTOALL" and op != "ALLTOALL_BASE" and op != "SCATTER" and elements + 0
      - slice: hung_collective
        role: hung_collective
        seconds: ran_ms / 1000
        track: nccl
        args: [seq, op]
        once: '{seq} {op} {ran_ms}'
      - instant: nccl_timeout
        role: collective_timeout
        args: [seq, op, timeout_ms, ran_ms]

  # [PG ID 0 PG GUID 0(default_pg) Rank 0] ... last enqueued work: 3, ... last completed work: 2
  # A group's GUID is the same on all ranks, and its ID is not.
  - match: '(?:\[PG (?:ID \d+ PG GUID )?(?P<group>\w+) ?(?:\((?P<group_name>[^)]*)\))? Rank (?P<rank>\d+)\].*?)?ast enqueued (?:NCCL )?work: (?P<last_enqueued>-?\d+),.*? last completed (?:NCCL )?work: (?P<last_completed>-?\d+)'
    process: {rank: group == 0 and rank}
    do:
      - set: {hung_here: hung_seq > last_completed and hung_seq <= last_enqueued}
      - instant: nccl_status
        role: collective_status
        category: nccl
        args:
          last_enqueued: last_enqueued
          last_completed: last_completed
          group: group
          group_name: group_name
          op: hung_here and hung_seq == max(last_completed, 0) + 1 and hung_op
          shape: hung_here and hung_seq == max(last_completed, 0) + 1 and hung_elements
          peer: hung_here and hung_peer
        once: '{group} {last_enqueued} {last_completed}'

  - match: '(?:\[PG (?:ID \d+ PG GUID )?(?P<group>\w+) ?(?:\([^)]*\))? Rank (?P<rank>\d+)\].*?)?watchdog got stuck for (?P<seconds>\d+) seconds'
    process: {rank: group == 0 and rank}
    instant: watchdog_stuck
    role: stuck
    args: [seconds]
    once: ''

  # Ascend's ranks time out on the device.
  - match: 'EI0002: .*times out(?:.*remote rank: ?\[(?P<peer_rank>\d+)\])?'
    instant: hccl_timeout
    role: collective_timeout
    args: [peer_rank]
    once: ''

  - match: '(?<![\w.-])(?P<host>[\w.-]+):\d+:\d+ \[\d+\] NCCL INFO .* - Init COMPLETE'
    process: {host: host}

  - match: 'Timed out waiting (?P<timeout_ms>\d+)ms for (?P<op>send|recv) operation'
    instant: gloo_timeout
    role: collective_timeout
    args: [op, timeout_ms]

  # torchrun stops its other workers, and then names the one that failed. That counts them, where
  # the lines bear its pid and no other torchrun's come between.
  - match: 'Sending process (?P<pid>\d+) closing signal (?P<signal>\w+)'
    instant: signal_sent
    category: signal
    args: [signal, pid]
  - match: ' (?P<agent>\d+) \S+:\d+\] Sending process \d+ closing signal '
    set: {stopped: (agent == stopper and stopped or 0) + 1, stopper: agent}
  - match: ' (?P<agent>\d+) \S+:\d+\] failed \(exitcode: .*\(pid: (?P<pid>\d+)\)'
    set: {workers: agent == stopper and stopped + 1, failed_pid: pid, stopper: null}

  # A worker that alone outlasts SIGTERM was not running.
  - match: 'Unable to shutdown process (?P<pid>\d+) via \S+, forcefully exiting'
    set: {deaf: (deaf or 0) + 1, deaf_pid: pid}

  - match: 'failed \(exitcode: (?P<exit_code>-?\d+)\) local_rank: (?P<local_rank>\d+) \(pid: (?P<pid>\d+)\)'
    process: {local_rank: local_rank}
    instant: worker_failed
    role: worker_exit
    args: [exit_code, local_rank, pid]

  - match: 'Received (?:Signals\.)?(?P<signal>\w+) death signal, shutting down workers'
    instant: signal_received
    category: signal
    args: [signal]

  # torchrun's closing report has a block for each worker, and the first to fail comes last.
  - match: '^Root Cause \(first observed failure\):'
    set: {is_root: 1}
  - match: '^ +host      : (?P<name>\S+)'
    set: {host: name}
  - match: '^ +rank      : (?P<global>\d+) \(local_rank: (?P<local>\d+)\)'
    set: {rank: global, local_rank: local}
  - match: &exit '^ +exitcode  : (?P<exit_code>-?\d+) \(pid: (?P<pid>\d+)\)'
    if: not is_root
    process: &worker
      rank: rank
      local_rank: local_rank
      host: host
      workers: pid == failed_pid and workers or local_rank + 1
    instant: worker_exited
    category: signal
    args: [exit_code, pid]
  - match: *exit
    if: is_root
    process: *worker
    instant: root_cause
    role: worker_exit
    args:
      exit_code: exit_code
      pid: pid
      failed_rank: rank
      local_rank: local_rank
      host: host
      workers: pid == failed_pid and workers
  - match: *exit
    if: deaf == 1 and pid == deaf_pid and workers > 2
    instant: ignored_sigterm
    role: stuck
    args: {failed_rank: rank, host: host}
  - match: *exit
    if: is_root
    set: {is_root: null, deaf: null}
