#!/usr/bin/env python3
"""Prints the five longest slices of one name. docs/api.md says how to make the stubs."""

import argparse
import heapq
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DEFAULT_PORT = 7437
CHANNEL_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


def local_daemon() -> str:
    own = Path(f"/var/tmp/tracectl-{os.geteuid()}/tracectld.sock")
    return f"unix:{own if own.exists() else '/run/tracectl/tracectld.sock'}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the slices' name, in which * stands for any text")
    connection = parser.add_argument_group(
        "connection", "As for tracectl, each is also a variable, such as TRACECTL_TLS_CA.")
    for flag, metavar, meaning in [
        ("server", "ADDRESS", "unix:PATH or HOST[:PORT] (default: the daemon of this machine)"),
        ("tls-ca", "FILE", "the authority that signed the daemon's certificate"),
        ("tls-cert", "FILE", "your certificate"),
        ("tls-key", "FILE", "its private key"),
        ("token-file", "FILE", "a file that holds the daemon's token"),
    ]:
        variable = "TRACECTL_" + flag.upper().replace("-", "_")
        connection.add_argument(f"--{flag}", metavar=metavar, help=meaning,
                                default=os.environ.get(variable))
    options = parser.parse_args()
    if bool(options.tls_cert) != bool(options.tls_key):
        parser.error("give both --tls-cert and --tls-key, or neither")
    options.server = options.server or local_daemon()
    return options


def slices(options: argparse.Namespace) -> Iterator[tuple[int, str, str]]:
    """Yields the duration in nanoseconds, the source and the id of each slice."""
    # Imported here, so that --help works before the stubs are made.
    import grpc
    from tracectl.v1 import common_pb2, events_pb2, trace_service_pb2_grpc

    address = options.server
    if address.startswith("unix:"):
        channel = grpc.insecure_channel(address, CHANNEL_OPTIONS)
    else:
        credentials = grpc.ssl_channel_credentials(*(
            Path(file).read_bytes() if file else None
            for file in (options.tls_ca, options.tls_key, options.tls_cert)))
        if options.token_file:
            token = Path(options.token_file).read_text().strip()
            credentials = grpc.composite_channel_credentials(
                credentials, grpc.access_token_call_credentials(token))
        if not re.search(r":\d+$", address):
            address += f":{DEFAULT_PORT}"
        channel = grpc.secure_channel(address, credentials, CHANNEL_OPTIONS)

    selected = common_pb2.Filter(names=[options.name], kinds=[common_pb2.EVENT_KIND_SLICE])
    request = events_pb2.QueryRequest(filter=selected, omit_args=True)
    try:
        for batch in trace_service_pb2_grpc.TraceServiceStub(channel).Query(request):
            for gap in batch.gaps:
                print("incomplete:", gap.peer, gap.message, file=sys.stderr)
            for dur_ns, track, event_id in zip(batch.durs_ns, batch.track_indexes, batch.ids):
                yield dur_ns, batch.tracks[track].source, event_id
    except grpc.RpcError as error:
        sys.exit(f"error: {address}: {error.details()}")


def main() -> None:
    try:
        slowest = heapq.nlargest(5, slices(parse_options()))
    except ImportError as error:
        sys.exit(f"error: {error}; docs/api.md says how to install gRPC and make the stubs")
    except OSError as error:
        sys.exit(f"error: {error}")
    for dur_ns, source, event_id in slowest:
        print(f"{dur_ns / 1e6:10.3f} ms  {os.path.basename(source)}  {event_id}")


if __name__ == "__main__":
    main()
