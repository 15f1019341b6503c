# What profilers' names say about devices, where a file does not state them. Any accelerator counts
# as a GPU.

# Most events decide for their track. Kineto uses the same categories for CUDA and ROCm; those with
# a capital are the ones that it used until 2022.
gpu_categories: [kernel, gpu_memcpy, gpu_memset, gpu_user_annotation, cuda_sync, Kernel, Memcpy, Memset]
cpu_categories: [cpu_op, python_function, user_annotation, cuda_runtime, cuda_driver, overhead,
  cpu_instant_event, xpu_runtime, xpu_driver, mtia_runtime, privateuse1_runtime, privateuse1_driver,
  Operator, Runtime]

# Flows of these categories are Ascend's launches, and so end on the device.
gpu_flows: [async_npu, HostToDevice]

# Failing that, the id, name or label of its thread or process decides. In turn: XLA's, which follow
# the host's name in a merged trace; Ascend's, and that of PyTorch's oldest profiler; and the likes
# of "NPU", "GPU2", "GPU 0 Counters" and "stream 7".
gpu_names: '/device:(?!CPU)|^(?:Ascend Hardware|HCCL|Communication|Overlap Analysis|CUDA functions)$|^(?:[GNT]PU|[Ss]tream )\s*(?:\d|$)'

# What others in Perfetto's format call Kineto's categories: AMD's profilers, and then the stages of
# the GPU events of PyTorch's own exporter.
kineto_categories:
  kernel_dispatch: kernel
  rocm_kernel_dispatch: kernel
  marker_api: user_annotation
  rocm_marker_api: user_annotation
  Kernel: kernel
  Memcpy: gpu_memcpy
  Memset: gpu_memset
  Annotation: gpu_user_annotation

# AMD's profilers put the queues of all GPUs under the process that used them. The first group is
# the GPU's number.
gpu_queues: '^(?:COMPUTE \w+|COPY to \w+(?=.*\(GPU\)$)|GPU Kernel Dispatch) \[(\d+)\]'

# The profilers that only the names of their processes give away.
processes:
  xla: '/host:|/device:'
  ascend: '^(?:Ascend Hardware|CANN)$'
