#pragma once

#include "tests/bench/workbench.h"

// Each measures the real programs, and prints its lines of the table. main.cc says what they are.

namespace tracectl {

// file_workloads.cc: commands that read files through a private daemon.
void BenchLoad(Workbench& bench);
void BenchPerfetto(Workbench& bench);
void BenchShapes(Workbench& bench);
void BenchGrowth(Workbench& bench);
void BenchTenfold(Workbench& bench);
void BenchConvert(Workbench& bench);
void BenchPresets(Workbench& bench);
void BenchSmallFile(Workbench& bench);

// job_file_workloads.cc: the binary files that jobs leave.
void BenchTensorBoard(Workbench& bench);
void BenchDumps(Workbench& bench);

// samples_workload.cc: the stacks of many ranks.
void BenchSamples(Workbench& bench);

// nsight_workload.cc: an export of Nsight Systems.
void BenchNsight(Workbench& bench);

// protobuf_workloads.cc: the traces that are Protocol Buffers.
void BenchXplane(Workbench& bench);
void BenchPftrace(Workbench& bench);

// daemon_workloads.cc: calls to a daemon that holds the events already.
void BenchFootprint(Workbench& bench);
void BenchZoom(Workbench& bench);
void BenchKernels(Workbench& bench);
void BenchOutput(Workbench& bench);
void BenchViewport(Workbench& bench);
void BenchSearch(Workbench& bench);
void BenchStats(Workbench& bench);
void BenchLiveLog(Workbench& bench);
void BenchRestart(Workbench& bench);

// scale_workloads.cc: jobs of many ranks or many steps.
void BenchWideLog(Workbench& bench);
void BenchWideSamples(Workbench& bench);
void BenchLongJob(Workbench& bench);

// sql_workload.cc: queries in SQL, and a report.
void BenchSql(Workbench& bench);
void BenchReport(Workbench& bench);

// cluster_workload.cc: the same calls to 32 daemons and to one, and a job on 256.
void BenchCluster(Workbench& bench);
void BenchManyNodes(Workbench& bench);

// gui_workloads.cc: the GUI with no window, in a process of its own.
void BenchGui(Workbench& bench);
void BenchWeb(Workbench& bench);

}  // namespace tracectl
