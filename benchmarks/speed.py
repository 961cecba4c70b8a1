"""The tables of the performance page."""

from benchmarks.ratios import against_peers
from benchmarks.timings import commands, readers, scale, service

TABLES = {"peers": against_peers, "commands": commands, "readers": readers, "scale": scale, "service": service}
