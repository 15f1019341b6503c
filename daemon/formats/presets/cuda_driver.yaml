# CUDA driver calls from an eBPF monitor: a slice for each call, and live device memory.
name: cuda_driver

rules:
  # 2024-06-20 15:39:15,040 - [cuMemFree_v2] pid: 1, tid: 1, time_start: 5, time_end: 9, devPtr: 0x7f
  - match: '\[(?P<call>\w+)\] pid: (?P<pid>\d+), tid: (?P<tid>\d+), time_start: (?P<start>\d+), time_end: (?P<end>\d+)(?=(?:.*? (?:devPtr|dptr): (?P<address>0x0*[1-9a-fA-F]\w*)(?:.*? (?:byte)?size: (?P<size>\d+))?)?)'
    time: end
    since: start
    time_format: monotonic_ns
    process: {pid: pid}
    do:
      - slice: '{call}'
        role: call
        track: '{tid}'
        fields: ', (\w+): ([^,]*[^,\s])'
      - allocate: device_memory_bytes
        id: address
        value: size
        if: address and size and (call == "cuMemAlloc_v2" or call == "cuMemAllocAsync" or call == "cuMemAllocManaged")
      - free: device_memory_bytes
        id: address
        if: address and (call == "cuMemFree_v2" or call == "cuMemFreeAsync")
