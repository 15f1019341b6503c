-- Two workers under one launcher take 12 steps. From step 4 on, the second loads data 30 ms longer,
-- and the first waits for it in its all-reduce.
PRAGMA page_size = 512;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'gemm'),
  (3, 'ncclDevKernel_AllReduce'), (4, 'poll'), (5, 'token=unreferenced-secret');
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'gpu07'),
  ('DeviceEnvironment', 'SLURM_PROCID=0;PASSWORD=environment-secret');
CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT 1700000000000000000 utcEpochNs;

CREATE TEMP TABLE steps AS
  WITH RECURSIVE n(step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM n WHERE step < 11),
    workers(gpu) AS (VALUES (0), (1))
  SELECT step, gpu, (100 + gpu) << 24 pid, 1000000 ms,
    1 + 100 * step + 30 * max(step - 4, 0) t,
    10 + 30 * (gpu = 1 AND step >= 4) data,
    100 + 30 * (step >= 4) length
  FROM n, workers;

CREATE TABLE NVTX_EVENTS AS
  SELECT t * ms start, (t + length) * ms end, 59 eventType, pid + 1 globalTid,
    'iteration ' || step text FROM steps
  UNION ALL SELECT t * ms, (t + data - 2) * ms, 59, pid + 1, 'data_load' FROM steps;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
  SELECT (t + data - 2) * ms start, (t + data - 1) * ms end, pid + 1 globalTid,
    2 * step + 1 correlationId, 1 nameId FROM steps
  UNION ALL SELECT (t + data - 1) * ms, (t + data) * ms, pid + 1, 2 * step + 2, 1 FROM steps;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
  SELECT (t + data) * ms start, (t + data + 80) * ms end, gpu deviceId, 7 streamId,
    2 * step + 1 correlationId, pid globalPid, 2 demangledName FROM steps
  UNION ALL SELECT (t + data + 80) * ms, (t + length) * ms, gpu, 7, 2 * step + 2, pid, 3 FROM steps;
CREATE TABLE OSRT_API AS SELECT 1000000 start, 1400000000 end, (100 << 24) + 2 globalTid, 4 nameId;
