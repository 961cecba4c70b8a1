"""The tables of the performance page."""

from benchmarks.ratios import against_networks, against_peers
from benchmarks.timings import commands, folders, readers, scale, service

TABLES = {
    "networks": against_networks, "peers": against_peers, "commands": commands, "readers": readers, "folders": folders,
    "scale": scale, "service": service,
}  # fmt: skip
