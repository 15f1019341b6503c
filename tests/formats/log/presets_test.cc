#include <random>
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest/gtest.h"
#include "tests/formats/log/parsed_log.h"

namespace tracectl {
namespace {

struct PresetCase {
  const char* name;
  const char* log;
  const char* events;  // With ~ for the arg that marks an estimated time.
};

// clang-format off
constexpr PresetCase kPresetCases[] = {
{"Megatron", R"(
7:  [2024-06-20 00:00:20.500000] iteration   10/  90 | elapsed time per iteration (ms): 500.0 | lm loss: 3.1E+00 | number of skipped iterations:   0 |
7:     forward-backward ......: (400.00, 450.00)
0: [2024-06-20 00:00:21.000000] saving checkpoint at iteration   10 to /ckpt in torch format
0:   [2024-06-20 00:00:24.000000] successfully saved checkpoint from iteration   10 to /ckpt
7:     save-checkpoint .......: (3000.00, 3001.00)
7:  [2024-06-20 00:00:30.000000] iteration   20/  90 | elapsed time per iteration (s): 0.5 | grad norm: nan | number of skipped iterations:   10 |
7:  validation loss at iteration 20 | lm loss value: 2.5E+00 | lm loss PPL: 1.2E+01 |
0: [after training is done] datetime: 2024-06-20 00:00:31
)", R"(
step 20..20.5 rank 7 {"total_steps":90,"step":10,"steps":1}
loss=3.1 @20.5 rank 7
timer_ms/forward-backward=450 @20.5 rank 7
checkpoint 21..24 rank 0 {"step":10,"id":"10","start_line":4,"end_line":5}
timer_ms/save-checkpoint=3001 @24 rank 7
step 25..30 rank 7 {"total_steps":90,"step":20,"steps":10}
nan_grad_norm @30 rank 7
skipped_iterations @30 rank 7 {"step":20,"count":10}
eval_loss=2.5 @30 rank 7
finished @31 rank 0
)"},
{"GlooLosesAPeer", R"(
2024-06-20 00:00:05 RuntimeError: [/src/gloo/gloo/transport/tcp/pair.cc:545] Read error [10.0.0.2]:1209: Connection reset by peer
)", R"(
gloo_error @5 lost_peer {"message":"Read error"}
)"},
{"MegatronWithoutDates", R"(
  successfully loaded checkpoint from /ckpt at iteration 100
[before the start of training step] datetime: 2024-06-20 00:00:10
 iteration  110/  900 | elapsed time per iteration (ms): 200.0 | lm loss: nan |
saving checkpoint at iteration     110 to /ckpt
  successfully saved checkpoint at iteration     110 to /ckpt
time (ms) | save-checkpoint: 5000.00
 iteration  120/  900 | elapsed time per iteration (ms): 300.0 |
)", R"(
step 10..12 {"total_steps":900,"step":110,"steps":10,~}
nan_loss @12 divergence {~}
checkpoint 12..17 {"step":110,"id":"110","start_line":5,"end_line":7,~}
step 17..20 {"total_steps":900,"step":120,"steps":10,~}
)"},
{"MegatronForksAndOptions", R"(
[before the start of training step] datetime: 2024-06-20 00:00:10
 samples/sec: 12.0 | iteration   10/  90 | elapsed time per iteration (ms): 200.0 | lm_loss: 3.0E+00 |
    forward-backward ......: 150.00
 validation results at iteration 10 | lm_loss value: 2.5E+00 | lm_loss_ppl value: 1.2E+01 |
 validation-1 loss at iteration 10 | lm loss value: 2.0E+00 |
[exiting program at iteration 10] datetime: 2024-06-20 00:00:13
)", R"(
step 10..12 {"total_steps":90,"step":10,"steps":10,~}
loss=3 @12
timer_ms/forward-backward=150 @12
eval_loss=2.5 @12
eval_loss-1=2 @12
finished @13
)"},
{"MegatronWithDeepSpeedGivesEachStepOnce", R"(
[2024-06-20 00:00:01,000] [INFO] [logging.py:96:log_dist] [Rank 0] step=0, skipped=0, lr=[0.0], mom=[0.9]
[before the start of training step] datetime: 2024-06-20 00:00:01
[2024-06-20 00:00:03,000] [INFO] [logging.py:96:log_dist] [Rank 0] step=1, skipped=0, lr=[0.5], mom=[0.9]
steps: 1 loss: 2.5000 iter time (s): 2.000 samples/sec: 4.000
 iteration    1/  90 | elapsed time per iteration (ms): 2000.0 | lm loss: 2.5E+00 |
)", R"(
learning_rate=0.5 @3 rank 0
step 1..3 rank 0 {"step":1,"steps":1}
loss=2.5 @3
)"},
{"NeMo", R"(
[NeMo I 2024-06-20 00:00:10 utils:259] Setting up optimizer
Training epoch 0, iteration 0/1 | lr: 2e-05 | global_step: 0 | reduced_train_loss: 11 | train_step_timing in s: 20
Training epoch 1, iteration 0/1 | global_step: 2 | reduced_train_loss: 10 | train_step_timing in s: 2.5 | val_loss: 9
`Trainer.fit` stopped: `max_steps=3` reached.
)", R"(
step 10..30 {"step":0,"steps":1,~}
learning_rate=2e-05 @30
loss=11 @30
step 30..35 {"step":2,"steps":2,~}
loss=10 @35
eval_loss=9 @35
finished @35 {~}
)"},
{"MLPerfWithPointsForEnds", R"(
:::MLLOG {"namespace": "", "time_ms": 1718841601000, "event_type": "POINT_IN_TIME", "key": "run_start", "value": null, "metadata": {}}
:::MLLOG {"namespace": "", "time_ms": 1718841602000, "event_type": "POINT_IN_TIME", "key": "lr_decay_start", "value": 5, "metadata": {}}
:::MLLOG {"namespace": "", "time_ms": 1718841603000, "event_type": "POINT_IN_TIME", "key": "run_stop", "value": null, "metadata": {}}
)", R"(
run 1..3 {"id":"1","start_line":2,"end_line":4}
finished @3
)"},
{"MLPerf", R"(
:::MLLOG {"namespace": "", "time_ms": 1718841601000, "event_type": "INTERVAL_START", "key": "init_start", "value": null, "metadata": {"file": "a.py", "lineno": 1}}
:::MLLOG {"namespace": "", "time_ms": 1718841601001, "event_type": "INTERVAL_START", "key": "init_start", "value": null, "metadata": {"file": "a.py", "lineno": 1}}
:::MLLOG {"namespace": "", "time_ms": 1718841602000, "event_type": "POINT_IN_TIME", "key": "weights_initialization", "value": null, "metadata": {}}
:::MLLOG {"namespace": "", "time_ms": 1718841603000, "event_type": "INTERVAL_END", "key": "init_stop", "value": null, "metadata": {}}
:::MLLOG {"namespace": "", "time_ms": 1718841603000, "event_type": "INTERVAL_START", "key": "run_start", "value": null, "metadata": {"file": "a.py", "epoch_num": 3}}
:::MLLOG {"namespace": "", "time_ms": 1718841604000, "event_type": "POINT_IN_TIME", "key": "train_loss", "value": 1.5, "metadata": {}}
:::MLLOG {"namespace": "", "time_ms": 1718841604000, "event_type": "POINT_IN_TIME", "key": "tracked_stats", "value": {"throughput": 12.5}, "metadata": {"lineno": 1}}
:::MLLOG {"namespace": "", "time_ms": 1718841605000, "event_type": "INTERVAL_END", "key": "run_stop", "value": null, "metadata": {"status": "success"}}
)", R"(
init 1..3 {"id":"1","start_line":2,"end_line":5}
run 3..5 {"epoch_num":3,"id":"1","start_line":6,"end_line":9,"status":"success"}
loss=1.5 @4
throughput=12.5 @4
finished @5 {"status":"success"}
)"},
{"Torchtitan", R"(
[rank0]:2024-06-20 00:00:01,000 - root - INFO - Training starts at step 1
[rank0]:2024-06-20 00:00:11,000 - root - INFO - step: 10  loss:  8.5  memory: 16.10GiB(94.81%)  wps: 9,901  mfu: N/A
[rank0]:2024-06-20 00:00:11,001 - root - INFO - step: 10  loss:  8.5  memory: 16.10GiB(94.81%)  wps: 9,902  mfu: N/A
[rank0]:2024-06-20 00:00:12,000 - root - INFO - Saving the checkpoint (or staging if async is enabled).
[rank0]:2024-06-20 00:00:13,000 - root - INFO - [GC] GC collection invoked by checkpointer. 0.25 seconds.
[rank0]:2024-06-20 00:00:14,000 - root - INFO - Finished saving the checkpoint (or staging if async is enabled)in 2.00 seconds.
[rank0]:2024-06-20 00:00:15,000 - root - INFO - Training completed
)", R"(
step 1..11 local 0 {"step":10,"steps":10}
loss=8.5 @11 local 0
memory_gib=16.1 @11 local 0
tps=9901 @11 local 0
checkpoint 12..14 local 0 {"id":"1","start_line":5,"end_line":7}
gc 12.75..13 local 0 {"reason":"GC collection invoked by checkpointer"}
finished @15 local 0
)"},
{"TorchtitanPipelineStageThatStages", R"(
2024-06-20 00:00:01,000 - root - INFO - Training starts at step 11, with local batch size 8, total steps 20 (warmup 2)
2024-06-20 00:00:02,000 - root - INFO - step: 11  loss: -1.00000  memory:  6.00GiB(9.00%)  tps: 90
2024-06-20 00:00:03,000 - root - INFO - Staging the checkpoint.
2024-06-20 00:00:04,000 - root - INFO - Finished staging the checkpoint in 1.00 seconds.
)", R"(
step 1..2 {"total_steps":20,"step":11,"steps":1}
memory_gib=6 @2
tps=90 @2
checkpoint 3..4 {"id":"1","start_line":4,"end_line":5}
)"},
{"OldDeepSpeedResumesAndDies", R"(
[2024-06-20 00:00:01,000] [INFO] [logging.py:75:log_dist] [Rank 0] step=0, skipped=0, lr=[0.0], mom=[0.9]
[2024-06-20 00:00:02,000] [INFO] [torch_checkpoint_engine.py:25:load] [Torch] Loaded checkpoint from out/global_step100/mp_rank_00_model_states.pt.
[2024-06-20 00:00:08,000] [INFO] [logging.py:75:log_dist] [Rank 0] step=101, skipped=0, lr=[0.5], mom=[0.9]
[2024-06-20 00:00:08,000] [INFO] [logging.py:75:log_dist] [Rank 0] rank=0 time (ms) | forward: 1000.00 | backward: 2000.00 | backward_inner: 1500.00 | step: 3000.00
steps: 101 loss: 2.5000 iter time (s): 6.000 samples/sec: 4.000
[2024-06-20 00:00:09,000] [INFO] [logging.py:75:log_dist] [Rank 0] [Torch] Checkpoint global_step101 is begin to save!
[2024-06-20 00:00:10,000] [ERROR] [launch.py:324:sigkill_handler] ['python', 'train.py'] exits with return code = -9
)", R"(
learning_rate=0.5 @8 rank 0
step 2..8 rank 0 {"step":101,"steps":1}
forward 2..3 rank 0
backward 3..5 rank 0
optimizer 5..8 rank 0
loss=2.5 @8 rank 0
samples_per_second=4 @8 rank 0
checkpoint @9 rank 0 {"tag":"global_step101"}
launch_failed @10 worker_exit {"exit_code":-9}
)"},
{"DeepSpeed", R"(
[2024-06-20 00:00:01,000] [INFO] [logging.py:96:log_dist] [Rank 0] step=0, skipped=0, lr=[0.0], mom=[0.9]
[2024-06-20 00:00:08,000] [INFO] [logging.py:96:log_dist] [Rank 0] step=1, skipped=1, lr=[0.5, 0.1], mom=[0.9]
[2024-06-20 00:00:08,000] [INFO] [timer.py:260:stop] epoch=0/micro_step=1/global_step=1, RunningAvgSamplesPerSec=2.0, CurrSamplesPerSec=3.0
[2024-06-20 00:00:08,001] [INFO] [logging.py:96:log_dist] [Rank 0] time (ms) | fwd_microstep: 1000.00 | bwd_microstep: 2000.00 | step_microstep: 3000.00
[2024-06-20 00:00:08,001] [INFO] [logging.py:96:log_dist] [Rank 0] time (ms) | fwd: 1000.00 | bwd: 2000.00 | bwd_inner: 1500.00 | step: 3000.00
 elapsed_time 7.0 | elapsed time per iteration (ms): 7000.0 | lm loss: 1.1E+01 |
)", R"(
learning_rate=0.5 @8 rank 0
skipped_iterations @8 rank 0 {"step":1,"count":1}
step 1..8 rank 0 {"step":1,"steps":1}
samples_per_second=3 @8 rank 0
forward 2..3 rank 0
backward 3..5 rank 0
optimizer 5..8 rank 0
)"},
{"DeepSpeedWithoutDates", R"(
[Rank 0] time (ms) | fwd: 1000.00 | bwd: 1000.00 | step: 1000.00
[Rank 0] step=2, skipped=0, lr=[0.5], mom=[0.9]
[Rank 0] time (ms) | fwd: 1000.00 | bwd: 2000.00 | step: 1000.00
)", R"(
forward 0..1 rank 0 {~}
backward 1..2 rank 0 {~}
optimizer 2..3 rank 0 {~}
learning_rate=0.5 @3 rank 0
step 3..7 rank 0 {"step":2,"steps":1,~}
forward 3..4 rank 0 {~}
backward 4..6 rank 0 {~}
optimizer 6..7 rank 0 {~}
)"},
{"HuggingFaceWithBufferedMetrics", R"(
[INFO|trainer.py:1] 2024-06-20 00:00:10,000 >>   Num Epochs = 2
[INFO|trainer.py:2] 2024-06-20 00:00:10,000 >>   Total optimization steps = 4
  0%|     | 0/4 [00:00<?, ?it/s]
 25%|█▎   | 1/4 [00:02<00:06,  2.50s/it]
 50%|██▌  | 2/4 [00:05<00:05,  2.50s/it]
  0%|     | 0/9 [00:00<?, ?it/s]
100%|█████| 9/9 [00:01<00:00,  9.00it/s]
 50%|██▌  | 2/4 [00:06<00:05,  2.50s/it][INFO|trainer.py:3] 2024-06-20 00:00:16,000 >> Saving model checkpoint to out/2
100%|█████| 4/4 [00:11<00:00,  3.00s/it]{'loss': '1.5', 'epoch': '0.5'}
{'eval_loss': 0.5, 'eval_runtime': 1.0, 'epoch': 1.0}
{'train_runtime': '11', 'train_loss': '1.25', 'epoch': '2'}
  0%|     | 0/9 [00:00<?, ?it/s]
100%|█████| 9/9 [00:01<00:00,  9.00it/s]
)", R"(
step 10..12.5 {"total_steps":4,"step":1,"steps":1,~}
step 12.5..15 {"total_steps":4,"step":2,"steps":1,~}
evaluation @15 {~}
checkpoint @16 {"path":"out/2"}
step 15..21 {"total_steps":4,"step":4,"steps":2,~}
loss=1.5 @12.5
eval 15..16 {~}
eval_loss=0.5 @15
run 10..21 {"train_loss":1.25,~}
finished @21 {~}
)"},
{"HuggingFaceAtItsDefaultLogLevel", R"(
  0%|     | 0/100 [00:00<?, ?it/s]
 10%|#    | 10/100 [00:05<00:45,  2.00it/s]
{'loss': 2.5, 'grad_norm': nan, 'epoch': 0.1}
 10%|#    | 10/100 [00:05<00:45,  2.00it/s]
 11%|#    | 11/100 [00:05<00:44,  2.00it/s]
)", R"(
loss=2.5 @5
nan_grad_norm @5 {~}
step 0..5 {"total_steps":100,"step":10,"steps":10,~}
step 5..5.5 {"total_steps":100,"step":11,"steps":1,~}
)"},
{"HuggingFaceWithBufferedMetricsAtItsDefaultLogLevel", R"(
  0%|     | 0/5 [00:00<?, ?it/s]
 40%|##   | 2/5 [00:04<00:06,  2.00s/it]
 40%|##   | 2/5 [00:04<00:06,  2.00s/it]
 80%|#### | 4/5 [00:08<00:02,  2.00s/it]
 80%|#### | 4/5 [00:08<00:02,  2.00s/it]
100%|#####| 5/5 [00:10<00:00,  2.00s/it]
{'loss': 2.5, 'epoch': 0.4}
{'loss': 1.5, 'epoch': 0.8}
)", R"(
step 0..4 {"total_steps":5,"step":2,"steps":2,~}
step 4..8 {"total_steps":5,"step":4,"steps":2,~}
step 8..10 {"total_steps":5,"step":5,"steps":1,~}
loss=2.5 @4
loss=1.5 @8
)"},
{"HuggingFaceResumesUnderSwift", R"(
[INFO|trainer.py:2] 2024-06-20 00:00:10,000 >>   Total optimization steps = 1,001
[INFO|trainer.py:3] 2024-06-20 00:00:10,000 >>   Continuing training from global step 1000
Train:   0%|     | 0/1001 [00:00<?, ?it/s]
Train: 100%|#####| 1001/1001 [00:04<00:00, 250.25it/s]{'loss': '1.5', 'epoch': '1', 'global_step/max_steps': '1001/1001', 'elapsed_time': '1m 4s'}
{'train_runtime': '1.25e+04', 'train_loss': '1.25', 'epoch': '1'}
)", R"(
step 10..14 {"total_steps":1001,"step":1001,"steps":1,~}
loss=1.5 @14
run 10..12510 {"train_loss":1.25,~}
finished @14 {~}
)"},
{"MMCV",
"2024-06-20 00:00:01,000 - mmdet - INFO - resumed epoch 1, iter 100\n"
"2024-06-20 00:00:01,000 - mmdet - INFO - Checkpoints will be saved to /out by HardDiskBackend.\n"
"2024-06-20 00:00:21,000 - mmdet - INFO - Epoch [2][50/100]\tlr: 2.0e-03, eta: 1 day, 2:03:04, time: 0.400, loss: 1.25\n",
R"(
step 1..21 {"epoch":2,"step":150,"steps":50}
learning_rate=0.002 @21
time=0.4 @21
loss=1.25 @21
)"},
{"MMEngine", R"(
06/20 00:00:01 - mmengine - INFO - Checkpoints will be saved to /out.
06/20 00:00:03 - mmengine - INFO - Iter(train) [  10/3000]  lr: 1.0e-02  eta: 0:02:01  time: 0.2500  data_time: 0.1000  loss: 2.7  decode.loss_ce: 2.0
06/20 00:00:04 - mmengine - INFO - Saving checkpoint at 10 iterations
06/20 00:00:05 - mmengine - INFO - Iter(val) [2/4]    eta: 0:00:00  time: 0.5000
06/20 00:00:06 - mmengine - INFO - Iter(val) [4/4]    loss: 3.0  time: 0.5000
06/20 00:00:09 - mmengine - INFO - Epoch(train)  [3][5/6]  time: 0.1000
)", R"(
step 1..3.5 {"total_steps":3000,"step":10,"steps":10}
learning_rate=0.01 @3.5
time=0.25 @3.5
data_time=0.1 @3.5
loss=2.7 @3.5
decode.loss_ce=2 @3.5
checkpoint @4 {"at":10,"unit":"iterations"}
evaluation @5
eval 4..6 {"split":"val"}
val/loss=3 @6
val/time=0.5 @6
step 8.3..9 {"epoch":3,"step":17,"steps":7}
time=0.1 @9
)"},
{"Verl", R"(
2024-06-20 00:00:10,000	INFO worker.py:1 -- Started a local Ray instance.
(TaskRunner pid=1) step:0 - val-core/gsm8k/reward/mean@1:0.5
(TaskRunner pid=1) step:1 - actor/pg_loss:np.float64(-0.5) - timing_s/generate_sequences:1.5 - timing_s/agent_loop/x:1.0 - timing_s/gen:2.0 - timing_s/update_actor:np.float64(3.0) - timing_s/step:6.0 - timing_per_token_ms/gen:0.1
(TaskRunner pid=1) the model wrote: step:7 - timing_s/gen:9.0 - actor/pg_loss:9.0
(TaskRunner pid=1) step:2 - timing_s/gen:2.0 - timing_s/step:2.0 - timing_s/testing:4.0 - perf/throughput:7.0 [repeated 7x across cluster]
)", R"(
launched @10
val-core/gsm8k/reward/mean@1=0.5 @10
step 10..16 {"step":1,"steps":1,~}
gen 11..13 {~}
update_actor 13..16 {~}
loss=-0.5 @16
step 16..22 {"step":2,"steps":1,~}
gen 16..18 {~}
eval 18..22 {~}
perf/throughput=7 @22
)"},
{"VerlFineTuning", R"(
step:1 - train/loss:1.5 - train/time(s):2.0
step:1 - val/loss:1.25
)", R"(
step 0..2 {"step":1,"steps":1,~}
loss=1.5 @2
train/time(s)=2 @2
eval_loss=1.25 @2
)"},
{"Vllm", R"(
INFO 06-20 00:00:10 model_runner.py:1] Model loading took 17.66 GiB memory and 4.5 seconds
INFO 06-20 00:00:11 [model_runner.py:1] Loading model weights took 14.9 GB
INFO 06-20 00:00:20 [loggers.py:1] Engine 001: Avg prompt throughput: 20.7 tokens/s, Avg generation throughput: 15.7 tokens/s, Running: 2 reqs, Waiting: 0 reqs, GPU KV cache usage: 0.1%, Prefix cache hit rate: 5.0%
ERROR 06-20 00:00:21 [core.py:7] EngineCore failed.
ERROR 06-20 00:00:21 [core.py:7] Traceback (most recent call last):
)", R"(
Model loading 5.5..10
prompt_tokens_per_second=20.7 @20
generation_tokens_per_second=15.7 @20
running=2 @20
waiting=0 @20
kv_cache_percent=0.1 @20
prefix_cache_hit_percent=5 @20
error @21 {"source":"core.py:7","message":"EngineCore failed."}
)"},
{"NcclTimeout", R"(
[default1]:node2:11:12 [1] NCCL INFO comm 0x1 rank 1 nranks 2 cudaDev 1 - Init COMPLETE
[default1]:[rank9]:[E620 00:10:01.5 ProcessGroupNCCL.cpp:1] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3, OpType=ALLREDUCE, NumelIn=1, Timeout(ms)=600000) ran for 600500 milliseconds before timing out.
[default1]:[rank9]:[E620 00:10:01.5 ProcessGroupNCCL.cpp:2] [PG ID 2 PG GUID 5(tp) Rank 1] Timeout at NCCL work: 3, last enqueued NCCL work: 4, last completed NCCL work: 2.
[default1]:  what():  [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3, OpType=ALLREDUCE, NumelIn=1, Timeout(ms)=600000) ran for 600500 milliseconds before timing out.
E0620 00:10:05.000000 1 api.py:1] failed (exitcode: -6) local_rank: 1 (pid: 11) of binary: python
Root Cause (first observed failure):
  host      : node2
  rank      : 9 (local_rank: 1)
  exitcode  : -6 (pid: 11)
)", R"(
hung_collective 1..601.5 rank 9 local 1 on node2 {"seq":3,"op":"ALLREDUCE"}
nccl_timeout @601.5 collective_timeout rank 9 local 1 on node2 {"seq":3,"op":"ALLREDUCE","timeout_ms":600000,"ran_ms":600500}
nccl_status @601.5 rank 9 local 1 on node2 {"last_enqueued":4,"last_completed":2,"group":5,"group_name":"tp","op":"ALLREDUCE","shape":1}
worker_failed @605 worker_exit rank 9 local 1 on node2 {"exit_code":-6,"local_rank":1,"pid":11}
root_cause @605 worker_exit rank 9 local 1 on node2 {"exit_code":-6,"pid":11,"failed_rank":9,"local_rank":1,"host":"node2",~}
)"},
{"UndatedFailures", R"(
2024-06-20 00:00:10 the last sign of life
[E ProcessGroupNCCL.cpp:1] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=3, OpType=BROADCAST) ran for 60000 milliseconds before timing out.
[E ProcessGroupNCCL.cpp:1] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(OpType=BROADCAST) ran for 61000 milliseconds before timing out.
[W620 00:02:00.0 CUDACachingAllocator.cpp:1] expandable_segments: memory mapping failed with OOM on device 0
[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 3 has a total capacity of 79.1 GiB
[rank4]: RuntimeError: CUDA error: an illegal memory access was encountered
srun: error: node7: task 5: Out Of Memory
slurmstepd: error: *** JOB 1 ON node1 CANCELLED AT 2024-06-20T00:03:00 DUE TO TIME LIMIT ***
)", R"(
hung_collective 10..70 rank 1 {"seq":3,"op":"BROADCAST",~}
nccl_timeout @70 collective_timeout rank 1 {"seq":3,"op":"BROADCAST","ran_ms":60000,~}
hung_collective 10..71 rank 2 {"op":"BROADCAST",~}
nccl_timeout @71 collective_timeout rank 2 {"op":"BROADCAST","ran_ms":61000,~}
out_of_memory @120 out_of_memory rank 3 {"device":"CUDA","wanted":"2.00 GiB","gpu":3,~}
cuda_error @120 cuda_error rank 4 {"message":"an illegal memory access was encountered",~}
out_of_memory @120 host_out_of_memory {"device":"host","host":"node7","tasks":5,~}
cancelled @180 time_limit {"reason":"TIME LIMIT"}
)"},
{"CudaCallsOutOfOrder", R"(
2024-06-20 00:00:10,000 - [cuMemFree_v2] pid: 1, tid: 2, time_start: 4500000000, time_end: 5000000000, devPtr: 0xa0
2024-06-20 00:00:10,900 - [cuMemAlloc_v2] pid: 1, tid: 2, time_start: 3000000000, time_end: 4000000000, devPtr: 0xa0, size: 64
[cuMemAlloc_v2] pid: 1, tid: 2, time_start: 5000000000, time_end: 5000000001, devPtr: None, size: 99
Possibly lost 3 samples
[cuEventRecord] pid: 1, tid: 2, time_start: 6000000000, time_end: 7000000000, hStream: 10
)", R"(
cuMemFree_v2 9.5..10 {"devPtr":"0xa0"}
cuMemAlloc_v2 8..9 {"devPtr":"0xa0","size":64}
cuMemAlloc_v2 10..10.000000001 {"devPtr":null,"size":99}
cuEventRecord 11..12 {"hStream":10}
device_memory_bytes=64 @9
device_memory_bytes=0 @10
)"},
{"ChatterGivesNothing", R"(
  0%|     | 0/50 [00:00<?, ?it/s]
 50%|##   | 25/50 [00:05<00:05,  5.00it/s]
100%|#####| 50/50 [00:10<00:00,  5.00it/s]
100%|#####| 50/50 [00:10<00:00,  5.00it/s]
Loading checkpoint shards:  50%|##   | 1/2 [00:05<00:05,  5.00s/it]
Loading checkpoint shards:  50%|##   | 1/2 [00:05<00:05,  5.00s/it]
Reduce the batch size if you see CUDA out of memory.
  save_interval ................................... 100
2024-06-20 00:00:01,000 INFO tokenizing took 5 seconds
{'loss': 'cross_entropy', 'epochs': 3}
)", "\n"},
};
// clang-format on

TEST(PresetsTest, ReadEachFramework) {
  for (const PresetCase& test : kPresetCases) {
    const ParsedLog log(RuleSet::Presets(), test.log);
    std::string events = "\n";
    for (const std::string& event : log.events()) events += event + "\n";
    // tracebacks_test.cc checks the failures' line numbers.
    events =
        std::regex_replace(events, std::regex(R"( \{"line":\d+\}|,"line":\d+|"line":\d+,)"), "");
    EXPECT_EQ(absl::StrReplaceAll(events, {{R"("time":"estimated")", "~"}}), test.events)
        << test.name;
    EXPECT_EQ(absl::StrJoin(log.problems(), ", "), "") << test.name;
  }
}

// The fixtures above in any order, with all kinds of line end and damage.
std::string RandomMixedLog(std::mt19937& random) {
  const std::string ends[] = {"\n", "\n", "\n", "\n", "\r\n", "\r", "\x1b[0m\n", "\xff\n", {0, 0}};
  std::string text;
  for (int part = 0; part < 6; ++part) {
    for (const char c : std::string(kPresetCases[random() % std::size(kPresetCases)].log)) {
      text += c == '\n' ? ends[random() % std::size(ends)] : std::string(1, c);
    }
    if (random() % 40 == 0) text.append(kMaxLogLineBytes - 1 + random() % 4, '.');
  }
  return text;
}

TEST(PresetsTest, CuttingAndRestoringAnywhereChangesNothing) {
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const std::string text = RandomMixedLog(random);
    const ParsedLog whole(RuleSet::Presets(), text);

    LogParser parser(RuleSet::Presets());
    RecordingLogSink sink;
    size_t done = 0;
    for (size_t written = 0; written < text.size(); written += 1 + random() % (text.size() / 40)) {
      done += parser.Feed(absl::string_view(text).substr(done, written - done), ContextOfLogDay(),
                          sink);
      parser = LogParser::Restore(RuleSet::Presets(), parser.Save()).value();
    }
    parser.FeedLast(absl::string_view(text).substr(done), ContextOfLogDay(), sink);

    ASSERT_EQ(sink.Describe(parser.layout()), whole.events()) << "seed " << seed;
    ASSERT_TRUE(parser.layout() == whole.parser.layout()) << "seed " << seed;
    ASSERT_EQ(ProblemsOf(parser), whole.problems()) << "seed " << seed;
    ASSERT_EQ(parser.clock(), whole.parser.clock()) << "seed " << seed;
    ASSERT_EQ(parser.reader(), whole.parser.reader()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tracectl
