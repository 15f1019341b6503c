# The roles that names imply in traces. The first entry that matches counts.
roles:
  - {role: loss, kind: counter, name: '^loss$'}
  - {role: allocated_memory, kind: counter, category: '^memory$', name: ' allocated$'}
  - {role: reserved_memory, kind: counter, category: '^memory$', name: ' reserved$'}
  - {role: none, kind: counter}
  - {role: allocation, kind: instant, name: '^\[memory\]$'}
  - {role: recording, kind: instant, name: '^Record Window End$'}
  - {role: none, kind: instant}

  # Kernels, as Kineto reports them. NCCL and RCCL name the operation. The second pattern has, in
  # turn: those two and MSCCL; DeepEP; the all-reduces of vLLM, SGLang, AITER, TensorRT-LLM,
  # FlashInfer and PyTorch's symmetric memory; NVSHMEM's collectives; and oneCCL.
  - {role: copy, device: gpu, category: '(?i)memcpy|memset|^memory_copy$'}
  - role: point_to_point
    device: gpu
    category: &kernel '(?i)^kernel$'
    name: &point_to_point '(?i:[nr]ccl.*(?:send|recv))|nvshmemi_(?:proxy_rma|signal|wait)'
  - role: communication
    device: gpu
    category: *kernel
    name: &collective '(?i:[nr]ccl|msccl)|deep_ep::(?!.*get_dispatch_layout)|cross_device_reduce_|^[^<(]*(?i:all_?reduce)|nvshmem|_on_stream_kernel|oneccl_'
  - {role: compute, device: gpu, category: *kernel}
  - {role: compute, device: gpu, category: '^cuda_graph$'}

  # Ascend lists each of HCCL's operations in a process of its own, above the tasks that it is made
  # of. On the streams, those tasks, waits and markers are named after their types, and are no work.
  - {role: point_to_point, device: gpu, process: &hccl '^(?:HCCL|Communication)\b', name: '(?i)^hcom_?(?:send|receive|batchsendrecv)'}
  - {role: communication, device: gpu, process: *hccl, name: '(?i)^hcom'}
  - {role: copy, device: gpu, process: &ascend '^Ascend Hardware', name: '^(?:MEMCPY|MEMSET|PCIE_DMA)'}
  - {role: none, device: gpu, process: *ascend, name: '(?i:^hcom|^hccl|AicpuKernel$)|^(?!AI_C|AIV|MIX_AI)[A-Z]+(?:_[A-Z0-9]+)+$'}
  - {role: compute, device: gpu, process: *ascend}

  # A TPU's work is XLA's operations. Loops and calls only enclose others, and a transfer that runs
  # beside them counts if it is a collective.
  - {role: point_to_point, device: gpu, process: &tpu '/device:TPU', track: &operations '^(?:(?:Async )?XLA|Sparse ?Core) Ops$', name: '^(?:collective-permute|send|recv)\b'}
  - {role: communication, device: gpu, process: *tpu, track: *operations, name: &hlo_collective '^(?:all-(?:reduce|gather|to-all)|reduce-scatter|ragged-all-to-all|collective-)'}
  - {role: communication, device: gpu, process: *tpu, track: *operations, category: *hlo_collective}
  - {role: overview, device: gpu, process: *tpu, track: '^Async '}
  - {role: none, device: gpu, process: *tpu, name: '^(?:while|conditional|cond|call)(?:\.|$)'}
  - {role: copy, device: gpu, process: *tpu, track: *operations, name: '^(?:copy|infeed|outfeed)(?:[-.]|$)'}
  - {role: compute, device: gpu, process: *tpu, track: *operations}

  # XLA's JSON gives no categories, and repeats its streams' work on tracks of other names.
  - {role: copy, device: gpu, category: '^$', track: &stream '^(?!XLA).*(?i:stream)', name: '(?i)^mem(?:cpy|set)'}
  - {role: point_to_point, device: gpu, category: '^$', track: *stream, name: *point_to_point}
  - {role: communication, device: gpu, category: '^$', track: *stream, name: *collective}
  - {role: compute, device: gpu, category: '^$', track: *stream}
  - {role: overview, device: gpu, process: '/device:', track: '^(?:XLA|TensorFlow|Framework) |^(?:Steps|Source code|Launch Stats|Sparse ?Core (?:Modules|Steps))'}
  - {role: none, device: gpu}

  # What is left runs on a CPU. Most of it has no role, and a trace can have millions of names, so
  # the first entry spares those the rest. It must let through all that the others are to see.
  - {role: none, category: '^(?!user_annotation$|Trace$|nvtx|mpi$|os_runtime$)', name: '^(?!ProfilerStep#|step$|gloo:|oneccl_|nn\.Module: |autograd::engine::|aten::\w*(?:mm|attention)|record_param_comms$|(?:cu|hip|acl|AscendCL@)\w*(?:Synchronize|Memcpy)|[^<]\S*\.py\()'}
  - {role: synchronize, name: '^(?:cu|hip|(?:AscendCL@)?aclrt)\w*(?:Synchronize|Memcpy)'}
  - {role: enqueue, name: '^(?:record_param_comms|[hnrx]ccl:\w+)$'}
  # The profiler cuts off the directories that Python searches, so libraries are known by name.
  - role: none
    category: '^python_function$'
    name: '(?:^|-packages/|/python3\.\d+/)(?:(?:torch|torch_npu|triton|collections|concurrent|importlib|logging|multiprocessing)/|(?:abc|contextlib|copy|enum|functools|inspect|queue|runpy|selectors|threading|typing|weakref)\.py\()'
  - {role: code, category: '^python_function$', name: '\.py\(\d+\): '}
  - {role: module, name: '^nn\.Module: '}
  - {role: backward, name: '^autograd::engine::evaluate_function: '}
  - {role: matrix_product, name: '^aten::(?:b?mm|addmm|baddbmm|_addmm_activation|_scaled_mm|_int_mm)$'}
  - {role: attention_backward, name: '^aten::_scaled_dot_product_\w*attention\w*_backward$'}
  - {role: attention, name: '^aten::_?scaled_dot_product_\w*attention\w*$'}
  - {role: none, category: '^python_function$'}
  - {role: recording, category: '^Trace$'}
  - {role: step, name: '^(?:ProfilerStep#\d+|step)$'}
  - {role: point_to_point, name: '^(?:gloo:|oneccl_bindings_for_pytorch::cpu_work::)(?:send|recv)'}
  - {role: communication, name: '^(?:gloo:|oneccl_bindings_for_pytorch::cpu_work::)'}

  # Nsight Systems.
  - {role: call, category: '^os_runtime$'}
  - {role: point_to_point, category: &mpi '^(?:mpi|nvtx:MPI)$', name: '(?i)^MPI_I?[bsr]?(?:send|recv)'}
  - {role: communication, category: *mpi, name: '(?i)^MPI_I?(?:all|barrier|bcast|gather|reduce|scatter)'}
  # Libraries annotate with NVTX too, and their ranges are no phases: in turn, the domains of some;
  # operators in a C++ namespace, and PyTorch's others; and NCCL's and XLA's calls.
  - {role: none, category: '^nvtx:(?:MPI|NCCL|NVSHMEM|UCX|TSL|CCCL|TensorRT|GIL Trace|cu[A-Z]\w+)$'}
  - {role: none, category: &nvtx '^nvtx(?::|$)', name: '^[a-z_][a-z\d_]*::|Backward\d+$|^detach_?$|^nccl[A-Z]|^Xla[A-Z]|^Thunk:'}
  - {role: step, category: *nvtx, name: '(?i)^(?:(?:train(?:ing)?|global)[ _]?)?(?:step|iter(?:ation)?|batch(?=.*\d))[ _:=#-]*\d*$'}

  # The user's own annotations are phases. The look-behinds find the start of a word, so that
  # "retrieval" is no "eval".
  - {role: none, category: '^(?!user_annotation$|nvtx(?::|$))'}
  - role: pause
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:checkpoint|ckpt|sav(?:e|ing)|eval|valid|test|compil|init|setup|startup|warmup)|保存|检查点|评估|验证|编译|初始化'
  - role: wait
    name: '(?i:backward|bwd|reduce|gather|all_?to_?all|broadcast|barrier|sync|nccl|recv)|(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:comm|wait|bubble|idle)|反向|同步|通信|等待'
  - role: input
    name: '(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:data(?!_?parallel)|load|read|fetch|batch|input)|数据'
  - {role: phase}
