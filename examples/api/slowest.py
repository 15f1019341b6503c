#!/usr/bin/env python3
"""Prints the five longest slices of one name. docs/api.md says how to make the stubs.

usage: slowest.py NAME [unix:SOCKET]
"""

import heapq
import os
import sys
from collections.abc import Iterator

import grpc
from tracectl.v1 import common_pb2, events_pb2, trace_service_pb2_grpc


def slices(address: str, name: str) -> Iterator[tuple[int, str, str]]:
    """Yields the duration in nanoseconds, the source and the id of each slice."""
    channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
    selected = common_pb2.Filter(names=[name], kinds=[common_pb2.EVENT_KIND_SLICE])
    request = events_pb2.QueryRequest(filter=selected, omit_args=True)
    for batch in trace_service_pb2_grpc.TraceServiceStub(channel).Query(request):
        for gap in batch.gaps:
            print("incomplete:", gap.peer, gap.message, file=sys.stderr)
        for dur_ns, track, event_id in zip(batch.durs_ns, batch.track_indexes, batch.ids):
            yield dur_ns, batch.tracks[track].source, event_id


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    own_daemon = f"unix:/var/tmp/tracectl-{os.geteuid()}/tracectld.sock"
    address = sys.argv[2] if len(sys.argv) == 3 else own_daemon
    for dur_ns, source, event_id in heapq.nlargest(5, slices(address, sys.argv[1])):
        print(f"{dur_ns / 1e6:10.3f} ms  {os.path.basename(source)}  {event_id}")


if __name__ == "__main__":
    main()
