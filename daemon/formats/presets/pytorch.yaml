# PyTorch, NCCL, torchrun and Slurm: timeouts, out of memory, CUDA errors, exits and signals.
name: pytorch

rules:
  # One hang is reported up to three times, as its exception is thrown again.
  - match: '(?:\[Rank (?P<rank>\d+)\] )?Watchdog caught collective operation timeout: WorkNCCL\((?:SeqNum=(?P<seq>\d+), )?OpType=(?P<op>\w+)(?:.*?Timeout\(ms\)=(?P<timeout_ms>\d+))?.*? ran for (?P<ran_ms>\d+) milliseconds'
    process: {rank: rank}
    do:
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
    instant: nccl_status
    role: collective_status
    category: nccl
    args: [last_enqueued, last_completed, group, group_name]
    once: '{group} {last_enqueued} {last_completed}'

  - match: '(?<![\w.-])(?P<host>[\w.-]+):\d+:\d+ \[\d+\] NCCL INFO .* - Init COMPLETE'
    process: {host: host}

  - match: '(?:NCCL error in: |NCCL error: )(?P<message>.{0,300}\S)'
    instant: nccl_error
    role: lost_peer
    args: [message]
    once: ''

  - match: 'Timed out waiting (?P<timeout_ms>\d+)ms for (?P<op>send|recv) operation'
    instant: gloo_timeout
    role: collective_timeout
    args: [op, timeout_ms]
    once: ''

  - match: '/gloo/transport/\S+\] (?P<message>Connection closed by peer|(?:Read|Write) error)'
    instant: gloo_error
    role: lost_peer
    args: [message]
    once: ''

  - match: '(?:OutOfMemoryError|RuntimeError): (?P<device>[A-Z]{3,4}) out of memory\.(?: Tried to allocate (?P<wanted>[\d.]+ \w+))?(?:.*?GPU (?P<gpu>\d+))?'
    instant: out_of_memory
    role: out_of_memory
    args: [device, wanted, gpu]
    once: ''

  - match: '(?:Error|what\(\)|exception): +(?:CUDA|HIP) error: (?P<message>.{0,300}\S)'
    do:
      - {instant: out_of_memory, role: out_of_memory, once: '', if: message == "out of memory"}
      - instant: cuda_error
        role: cuda_error
        if: message != "out of memory"
        args: [message]
        once: ''

  - match: 'srun: error: (?P<host>\S+): tasks? (?P<tasks>[\d,-]+): Out Of Memory'
    instant: out_of_memory
    role: host_out_of_memory
    args: {device: '"host"', host: host, tasks: tasks}
    once: '{host}'

  - match: '\*\*\* (?:JOB|STEP) \S+ ON \S+ CANCELLED AT (?P<date>[\d-]+T[\d:]+)(?: DUE TO (?P<reason>(?P<late>TIME LIMIT)|(?P<preempted>PREEMPTION)|(?P<broken>NODE FAILURE)|[A-Z ]*[A-Z]))?'
    time: date
    do:
      - {instant: cancelled, role: time_limit, args: [reason], once: '', if: late}
      - {instant: cancelled, role: preempted, args: [reason], once: '', if: preempted}
      - {instant: cancelled, role: node_failure, args: [reason], once: '', if: broken}
      - instant: cancelled
        if: not (late or preempted or broken)
        role: cancelled
        args: [reason]
        once: ''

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
    args: [exit_code, pid]
  - match: *exit
    set: {is_root: null}
