"""Times one topic and formats its rows."""

import resource
import sys
from importlib import import_module

# The aim, in every row: this many times as fast as the peer.
TARGET = 2


def measure(topic: str) -> list[tuple[str, ...]]:
    """Runs in a process of its own, so the peak memory is this topic's, both sides together."""
    from benchmarks.real_cohort import real_cohort

    rows = list(import_module(f"benchmarks.{topic}").run(real_cohort()))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30
    cells = []
    for row in rows:
        ratio = float(row.peer_seconds / row.ours_seconds)
        peer = f"{row.peer_seconds:,.2f}{' *' * row.extrapolated}"
        ours = f"{row.ours_seconds:,.3f}"
        cells.append(
            (
                row.work,
                ours,
                row.peer,
                peer,
                f"{ratio:,.1f}{' (missed)' * (ratio < TARGET)}",
                f"{row.peak or peak:.1f}",
                row.note,
            )
        )
    return cells
