# The lines that tell what ended a job, from frameworks, drivers, launchers, Slurm and the kernel.
# A line is taken by the first rule that knows it. docs/log-rules.md describes the args.
name: failures

rules:
  # What a launcher or a server prints first, which ends any earlier attempt in the same file.
  - match: '^nohup: ignoring input|^nohup: 忽略输入|Setting OMP_NUM_THREADS environment variable for each process to be|\[runner\.py:\d+:main\] cmd = |\] vLLM API server version |\] server_args=ServerArgs\(|\) - Starting with JobEnvironment\(|Started a local Ray instance\.|-  Configuration (?:Arguments | )-'
    instant: launched
    role: start

  # Hardware.

  - match: '(?:rror|what\(\)|xception|failure)\b[^"]{0,200}?(?P<message>uncorrectable (?:ECC|NVLink) error|ECC_UNCORRECTABLE|GPU is lost|Invalid access of peer GPU memory over nvlink|[Mm]ulti-bit ECC error|HBM MULTI BIT ECC ERROR|UCE ERROR|HCCS LINK ERROR)'
    instant: hardware_error
    role: hardware
    args: [message]
  - match: 'HW Exception by GPU node-(?P<gpu>\d+) .*reason ?: ?(?P<message>.{1,100})'
    instant: hardware_error
    role: hardware
    args: [gpu, message]

  # The kernel's lines. Its log knows nothing of the job, so they are only witnesses.
  - match: '^(?P<date>[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d) .*(?:NVRM: Xid |ut of memory: Kill|amdgpu: )'
    time: date
    time_format: '%b %d %H:%M:%S'
  - match: '^\[[A-Z][a-z]{2} (?P<date>[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4})\] .*(?:NVRM: Xid |ut of memory: Kill|amdgpu: )'
    time: date
    time_format: '%b %d %H:%M:%S %Y'
  # Other Xids are a program's own fault, or only say that something was repaired.
  - match: '(?:(?<!\S)(?P<host>[\w.-]+) kernel: .*)?NVRM: Xid \((?P<gpu>[^)]+)\): (?P<xid>48|6[24]|7[49]|9[45]|119|120|14[039]),'
    instant: xid
    role: hardware
    args: {xid: xid, gpu: gpu, host: host, witness: 1}
  - match: '(?:(?<!\S)(?P<host>[\w.-]+) kernel: .*)?amdgpu: (?P<message>GPU reset begin|\d+ uncorrectable hardware errors)'
    instant: hardware_error
    role: hardware
    args: {message: message, host: host, witness: 1}
  - match: '(?:(?<!\S)(?P<host>[\w.-]+) kernel: .*)?[Oo]ut of memory: Kill(?:ed)? process \d+ \((?P<program>[^)]*)\)'
    instant: out_of_memory
    role: host_out_of_memory
    args: {device: '"host"', program: program, host: host, witness: 1}

  # Memory.

  - match: '(?:(?:Error|what\(\)|exception): +|\.ts:\d+\] )(?P<device>[A-Z]{3,4})(?: backend)? out of memory(?:\. Tried to allocate (?P<wanted>[\d.]+ \w+))?(?:.*?[GN]PU (?P<gpu>\d+))?'
    instant: out_of_memory
    role: out_of_memory
    args: [device, wanted, gpu]
  - match: '(?:Error|what\(\)|exception|failure)\b[^"]{0,200}?(?:(?:CUDA|HIP) error: out of memory|[ ''`](?:CU|HIP|ROC)(?:BLAS|DNN|SOLVER)_STATUS_ALLOC_FAILED|CUDA_ERROR_OUT_OF_MEMORY:|hipErrorOutOfMemory|Cuda failure (?:2 )?''out of memory|Triton Error \[\w+\]: out of memory|RESOURCE_EXHAUSTED: (?:Out of memory|Error allocating device buffer|Failed to allocate)|Ran out of memory in memory space|No available memory for the cache blocks|Free memory on device \S* ?\(.*less than desired|Not enough memory\. Please try to increase --mem-fraction)'
    instant: out_of_memory
    role: out_of_memory
  # Paddle, TensorFlow and Ascend say it some lines below the exception.
  - match: '^Out of memory error on [GNX]PU |^(?:\S+Error: | *\(\d\) [\w ]+: )? *OOM when allocating tensor|^[\w.]*ResourceExhaustedError: +\S|^EL0004: |Memory_Allocation_Failure\(EL0004\)|^Cuda failure (?:2 )?''out of memory|^Failed to CUDA (?:calloc|malloc)'
    if: not failed
    instant: out_of_memory
    role: out_of_memory

  - match: 'srun: error: (?P<host>\S+): tasks? (?P<tasks>[\d,-]+): Out Of Memory'
    instant: out_of_memory
    role: host_out_of_memory
    args: {device: '"host"', host: host, tasks: tasks}
  - match: 'error: (?:Detected \d+ oom[_-]kill event|(?:Job|Step) \S+ exceeded (?:\w+ )?memory limit|Exceeded (?:job|step) memory limit)|^ *Reason: +OOMKilled|^TERM_MEMLIMIT: |PBS: job killed: v?mem |OutOfMemoryError: .*killed due to the node running low on memory|Error: .*(?:DefaultCPUAllocator: (?:can''t allocate|not enough) memory|\[Errno 12\] |Unable to allocate [\d.]+ \w+ for an array)|(?:what\(\)|Error): +std::bad_alloc'
    instant: out_of_memory
    role: host_out_of_memory
    args: {device: '"host"'}
  # Paddle raises one for its GPU too, with the reason below.
  - match: '^MemoryError$'
    instant: out_of_memory
    role: host_out_of_memory
    args: {device: '"host"'}

  # Data and disks.

  - match: 'Error: DataLoader worker \(pid \d+\) is killed by signal: (?:Terminated|Interrupt|Hangup)'
    instant: terminated
    role: cancelled
  - match: '(?:Error|ERROR|Exception): (?P<message>(?:DataLoader worker \(pid|DataLoader timed out|Pin memory thread exited|Unexpected (?:bus error|segmentation fault) encountered in worker|unable to (?:write to file|open shared memory object) </torch_|unable to allocate shared memory|received 0 items of ancdata|DataLoader \d+ workers exit unexpectedly).{0,200})'
    if: not failed
    instant: dataloader_error
    role: dataloader
    args: [message]

  - match: '(?:Error|Exception|what\(\)):.{0,300}?(?P<message>No space left on device|Disk quota exceeded|Not enough disk space|设备上没有空间|超出磁盘限额|PytorchStreamWriter failed writing file|\] \. unexpected pos \d+ vs )'
    if: not failed
    instant: disk_full
    role: disk_full
    args: [message]

  # Devices.

  - match: '(?:Error|what\(\)|exception|abort): +(?:(?:CUDA|HIP|cuDNN) error|Triton Error \[\w+\]): (?P<message>.{0,300}\S)'
    if: not failed
    instant: cuda_error
    role: cuda_error
    args: [message]
  - match: '(?:Error: |^)(?P<message>(?:Memory access fault by GPU node-|\(External\) CU[A-Z]+ error\(|(?:CUDA|Cuda) (?:driver error|failure|unknown error|driver initialization failed)|cuda runtime error \(|No (?:CUDA|HIP) GPUs are available|Found no NVIDIA driver|The NVIDIA driver on your system is too old|Unexpected error from cudaGetDeviceCount|nvmlInit\w*\(\) failed|INTERNAL: .*CUDA_ERROR_|.*\b(?:aicore|aivec|vector core) (?:error exception|execution is abnormal)).{0,200})'
    if: not failed
    instant: cuda_error
    role: cuda_error
    args: [message]

  # The network, and ranks that disagree.

  - match: '^(?P<host>[\w.-]+):\d+:\d+ \[\d+\] NCCL INFO Bootstrap ?: Using [\w.]+:(?P<address>[\w.:]+)'
    instant: address
    role: address
    args: [host, address]
  - match: '(?:(?<![\w.-])(?P<host>[\w.-]+):\d+:\d+ \[\d+\] .*)?NET/\w+ ?: Got completion from peer (?P<peer>[\w.:-]+?)<'
    instant: network_error
    role: network
    args: [host, peer]
  - match: '(?:(?<![\w.-])(?P<host>[\w.-]+):\d+:\d+ \[\d+\] .*)?(?P<message>NET/IB ?: Got completion with error|NET/IB ?: \S+ Got async event ?: (?:port error|local catastrophic)|NET/OFI Request \S+ completed with error|^NET/OFI .*(?:failed|rror)|^Call to ibv_\w+ failed|^socket\w+: [Cc]onnect.* (?:No route to host|Network is unreachable|timed out)|^Bootstrap : no socket interface found|^EI0013: |Execution_Error_ROCE_CQE\(EI0013\))'
    instant: network_error
    role: network
    args: [host, message]

  - match: 'Error: Detected mismatch between collectives on ranks\.(?:.*?, but Rank (?P<peer_rank>\d+) is running)?'
    instant: collective_mismatch
    role: collective_mismatch
    args: [peer_rank]
  - match: '(?:Error|what\(\)): .*(?:op\.preamble\.length <= op\.nbytes|DDP expects same model across all ranks(?!.*inconsistent 0 )|in this process with sizes .* appears not to match sizes|disagreement between rank0 and rank)|^Message truncated : received \d+ bytes|^EI0005: '
    instant: collective_mismatch
    role: collective_mismatch

  - match: '(?:Error|what\(\)): .*(?P<message>The (?:client|server) socket has (?:timed out|failed to (?:listen|connect))|Timed out (?:initializing process group in store based barrier|after \d+ seconds waiting for clients)|EADDRINUSE|is setting up NCCL communicator and retrieving ncclUniqueId|DEADLINE_EXCEEDED: Barrier timed out)|\.Rendezvous(?:Connection|Timeout)Error\b(?::|$)|^RuntimeError: (?:Address already in use|connect\(\) timed out|Socket Timeout|Gloo connectFullMesh failed)|\.DistStoreError: |^E[IJ]000[16]: .*(?:socket|HCCP)'
    instant: rendezvous_failed
    role: rendezvous
    args: [message]

  - match: '(?:NCCL error in: |NCCL error: )(?P<message>.{0,300}\S)'
    if: not failed
    instant: nccl_error
    role: lost_peer
    args: [message]
  - match: '/gloo/transport/\S+\] (?P<message>Connection closed by peer|(?:Read|Write) error)'
    instant: gloo_error
    role: lost_peer
    args: [message]
  - match: '(?:Error|what\(\)): .*(?P<message>NCCL communicator was aborted|EngineCore encountered an issue|Engine core initialization failed|WorkerProc initialization failed|RPC call to \w+ timed out)|^socket\w+: Connection closed by remote peer |^nccl(?:Remote|System|Internal|UnhandledCuda)Error: |\.DistNetworkError: |Terminating process because the (?:JAX distributed|coordinator|coordination) |Received sigquit from a child process'
    if: not failed
    instant: lost_peer
    role: lost_peer
    args: [message]

  # SGLang's watchdog, and vLLM's.
  - match: '\] (?:\w+ )?[Ww]atchdog timeout \(self\.watchdog_timeout=|\] Engine iteration timed out\. This should never happen'
    instant: watchdog_timeout
    role: stuck

  # Checks that stop a job whose numbers have gone wrong.
  - match: '(?:Error|Exception): .{0,200}?(?:found (?:NaN|Inf) in local|Current loss scale already at minimum|Minimum loss scale reached|Loss became infinite or NaN|returned nan values in its|is non-finite, so it cannot be clipped|gradients are Nan/Inf|(?i:loss (?:is|became|was) (?:nan|inf|not finite)|nan loss|nan (?:detected )?in loss))|^Loss is (?:nan|-?inf), stopping training'
    instant: diverged
    role: divergence

  # Signals, as the process itself tells of them.

  - match: '^(?:Fatal Python error: (?P<message>.{1,100})|terminate called (?:without an active exception|recursively)|\*\*\* SIG(?:SEGV|BUS|ILL|FPE|ABRT) |FatalError: `(?:Segmentation fault|Process abort signal|Access to an undefined|Illegal instruction|Erroneous arithmetic)|(?:free|malloc|munmap_chunk)\(\): (?:invalid|corrupted|double free|unaligned)|double free or corruption|corrupted (?:size vs\. prev_size|double-linked list)|Windows fatal exception: )|\] (?:Caught signal (?:[478]|11) \(|\*\*\* Process received signal \*\*\*)'
    instant: crash
    role: crash
    args: [message]
  - match: '^F\d{4} [\d:.]+ +\d+ \S+:\d+\] (?P<message>Check failed.{0,200})|: F \S+:\d+\] Check failed'
    if: not failed
    instant: crash
    role: crash
    args: [message]

  - match: '(?:^|\] )(?:KeyboardInterrupt)+(?::|$)|Detected KeyboardInterrupt, attempting graceful shutdown'
    instant: interrupted
    role: cancelled
  - match: '\.SignalException: Process \d+ got signal: (?P<signal>\d+)|^FatalError: `Termination signal`|^\*\*\* SIGTERM received at '
    do:
      - traceback: ''  # Those frames are only torchrun's.
      - {instant: terminated, role: cancelled, args: [signal]}

  # Exits, as a shell or a launcher tells of them. A negative code is a signal.

  # Scripts end their own helpers with SIGTERM, so that counts only for Python.
  - match: '(?:^|: (?:line |行 ?|第 ?)\d+(?: 行)?[:：] *\d+ )(?:(?P<killed>Killed|已杀死)|(?P<segv>Segmentation fault|段错误)|(?P<bus>Bus error|总线错误)|(?P<ill>Illegal instruction|非法指令)|(?P<fpe>Floating point exception)|(?P<term>Terminated|已终止)(?= +.*(?:python|torchrun|deepspeed))|Aborted|已放弃)(?: *[(（](?:core dumped|核心已转储)[)）]|$|  )'
    instant: process_died
    role: worker_exit
    args: {exit_code: 0 - (killed and 9 or segv and 11 or bus and 7 or ill and 4 or fpe and 8 or term and 15 or 6)}
  - match: 'srun: error: (?P<host>\S+): tasks? [\d,-]+: (?:Exited with exit code (?P<code>\d+)|(?P<killed>Killed)|(?P<segv>Segmentation fault)|(?P<bus>Bus error)|(?P<abort>Aborted))'
    instant: task_failed
    role: worker_exit
    args: {exit_code: code or 0 - (killed and 9 or segv and 11 or bus and 7 or 6), host: host}
  - match: '^tracectl run: exit code (?P<code>-?\d+)$'
    instant: process_died
    role: worker_exit
    args: {exit_code: code}
  - match: 'noticed that process rank (?P<rank>\d+) with PID \d+ on node (?P<host>\S+) exited on signal (?P<signal>\d+)'
    instant: task_failed
    role: worker_exit
    args: {exit_code: 0 - signal, failed_rank: rank, host: host}
  # Lightning, torch.multiprocessing, accelerate and Paddle.
  - match: '\[rank: (?P<rank>\d+)\] Child process with PID \d+ terminated with code (?P<code>-?\d+)'
    instant: task_failed
    role: worker_exit
    args: {exit_code: code, failed_rank: rank}
  - match: '(?:ProcessExitedException: process \d+ terminated with|CalledProcessError: Command .*python.* (?:died with|returned non-zero)) (?:exit (?:code|status) (?P<code>\d+)|signal (?P<killed>SIGKILL)?(?P<term>SIGTERM)?|<Signals\.\w+: (?P<signal>\d+)>)'
    instant: task_failed
    role: worker_exit
    args: {exit_code: code or 0 - (signal or killed and 9 or term and 15 or 11)}
  - match: '^Container rank (?P<rank>\d+) status failed cmd .* code (?P<code>-?\d+) log '
    instant: task_failed
    role: worker_exit
    args: {exit_code: code, failed_rank: rank}
  # vLLM, JAX and Ray do not say how the process died.
  - match: 'Worker proc VllmWorker-(?P<rank>\d+) died unexpectedly|Engine core proc \S+ died unexpectedly'
    instant: worker_died
    role: worker_exit
    args: {failed_rank: rank}
  - match: 'Worker VllmWorkerProcess pid \d+ died, exit code: (?P<code>-?\d+)'
    instant: worker_died
    role: worker_exit
    args: {exit_code: code}
  - match: 'Task /job:\w+/replica:\d+/task:(?P<rank>\d+) heartbeat timeout|tasks are unhealthy \(stopped sending heartbeats\)'
    instant: worker_died
    role: worker_exit
    args: {failed_rank: rank}
  - match: '^ray\.exceptions\.(?:ActorDied|RayActor|WorkerCrashed|ActorUnavailable)Error: The (?:actor|worker) (?:died unexpectedly|is temporarily unavailable)'
    instant: worker_died
    role: worker_exit

  # Schedulers. The node that Slurm names in a cancellation is only the job's first.

  - match: '\*\*\* (?:JOB|STEP) \S+ (?:ON \S+ )?CANCELLED AT (?P<date>[\d-]+T[\d:]+)(?: DUE TO (?P<reason>(?P<late>TIME LIMIT)|(?P<preempted>PREEMPTION|JOB REQUEUE)|(?P<broken>NODE FAILURE)|[A-Z ]*[A-Z]))?'
    time: date
    do:
      - {instant: cancelled, role: time_limit, args: [reason], if: late}
      - {instant: cancelled, role: preempted, args: [reason], if: preempted}
      - {instant: cancelled, role: node_failure, args: [reason], if: broken}
      - {instant: cancelled, role: cancelled, args: [reason], if: not (late or preempted or broken)}
  - match: 'srun: error: Node failure on (?P<host>[\w.-]+$)?|^ray\.exceptions\.NodeDiedError|node with node id: \w+ and (?:address|ip): (?P<address>[\d.]+) .*has been marked dead'
    instant: node_failure
    role: node_failure
    args: {host: host or address}
  - match: 'submitit WARNING \((?P<date>[^)]+)\) - Caught signal \w+ on \S+ this job is (?:(?P<late>timed-out)|preempted)'
    time: date
    do:
      - {instant: cancelled, role: time_limit, if: late}
      - {instant: cancelled, role: preempted, if: not late}
  - match: 'PBS: job killed: walltime |^TERM_RUNLIMIT: '
    instant: cancelled
    role: time_limit
  - {match: '^TERM_PREEMPT: ', instant: cancelled, role: preempted}
  - {match: '^TERM_(?:OWNER|ADMIN): ', instant: cancelled, role: cancelled}
