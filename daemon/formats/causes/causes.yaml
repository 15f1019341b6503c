# How failures lead to each other, and what to do about each. The root cause is the failure that was
# told first, unless that is a symptom of another. Between files whose times do not settle it, the
# one that stands higher here wins.
#
#   blames      the process that it is told of is at fault, and not just a witness
#   follows     another process's failure can set it off, so it is no sign of a new attempt
#   hangs       the job waited for a process that had not died
#   outside     someone else ended the job
#   signals     an exit on one of these is this cause
#   symptom_of  causes that explain it, even if they are told a little later
#   shown_as    its name for users, if that is not its role
causes:
  - role: node_failure
    outside: true
    advice: Requeue the job without that node, and report the node to the cluster's operators.
  - role: hardware
    blames: true
    advice: Drain the host, check its GPUs (nvidia-smi -q, or dmesg for Xid lines), and resume elsewhere.
  - role: host_out_of_memory
    blames: true
    advice: Ask for more host memory, or use fewer DataLoader workers, less prefetching or less offloading.
  - role: disk_full
    blames: true
    advice: Free space or quota where the job writes, and do not trust the checkpoint that it was saving.
  - role: out_of_memory
    blames: true
    advice: Lower the micro-batch size or the sequence length, checkpoint activations, or shard more; see that no other process holds the GPU.
  - role: divergence
    blames: true
    advice: Resume from a checkpoint before that step, with a lower learning rate or gradient clipping, and look at the data of that step.
  - role: cuda_error
    blames: true
    symptom_of: [hardware, divergence]
    advice: Run again with CUDA_LAUNCH_BLOCKING=1 (ASCEND_LAUNCH_BLOCKING=1, AMD_SERIALIZE_KERNEL=3) for the true line. If it stays with one host, check that GPU.
  - role: exception
    blames: true
    symptom_of: [divergence]
    advice: Fix the error in the code, the data or the settings; a restart alone will most likely meet it again.
  - role: dataloader
    blames: true
    follows: true
    symptom_of: [host_out_of_memory, disk_full]
    advice: A killed loader usually lacks host memory or /dev/shm. Use fewer workers, or num_workers=0 to see its own error.
  - role: time_limit
    outside: true
    advice: Resume from the last checkpoint, or ask for more time.
  - role: preempted
    outside: true
    advice: Resume from the last checkpoint, if the scheduler has not requeued the job.
  - role: killed
    blames: true
    signals: [9]
    symptom_of: [host_out_of_memory, node_failure, time_limit, preempted]
    advice: Most often the kernel did it for lack of host memory. Its log would tell, so add the output of `dmesg -T` on that host to these files.
  - role: crash
    blames: true
    signals: [4, 5, 6, 7, 8, 11]
    symptom_of: [hardware, host_out_of_memory, node_failure]
    advice: Run again with PYTHONFAULTHANDLER=1 to see where, and check that compiled extensions match the framework and the driver.
  - role: network
    follows: true
    symptom_of: [hardware, node_failure]
    advice: Check the links and adapters of the hosts (ibstat, dmesg). NCCL_DEBUG=WARN names both ends of a broken connection.
  - role: collective_mismatch
    hangs: true
    advice: Look for a branch or a shape that differs between ranks. TORCH_DISTRIBUTED_DEBUG=DETAIL names the call.
  - role: stuck
    hangs: true
    blames: true
    follows: true
    symptom_of: [hardware, node_failure, network]
    advice: While it hangs, see where each rank is with `py-spy dump`.
  - role: collective_timeout
    hangs: true
    follows: true
    symptom_of: [hardware, node_failure, host_out_of_memory, network, collective_mismatch, stuck]
    advice: Find what kept the late rank, such as a checkpoint or its data. With TORCH_FR_BUFFER_SIZE=2000, the Flight Recorder's dumps say who waited for whom.
  - role: rendezvous
    follows: true
    symptom_of: [node_failure]
    advice: Check that every node started, that MASTER_ADDR can be reached from each, and that MASTER_PORT is free.
  - role: worker_exit
    shown_as: exception
    blames: true
    follows: true
    symptom_of: [hardware, host_out_of_memory, node_failure, disk_full, out_of_memory, divergence, cuda_error, exception, dataloader, network, collective_mismatch, time_limit, preempted]
    advice: Its own error is not in these files. Add its standard error, which torchrun keeps with --tee 3.
  - role: cancelled
    outside: true
    signals: [1, 2, 15]
    symptom_of: [time_limit, preempted, node_failure, divergence]
    advice: If nobody meant to, see who did (sacct -j JOB). SIGHUP comes from a closed terminal, even under nohup, so use tmux or setsid.
  - role: lost_peer
    shown_as: network
    follows: true
    symptom_of: [hardware, node_failure, network]
    advice: Either another process died or the network failed. Add the logs of every node; with NCCL_DEBUG=WARN they name the other end.
