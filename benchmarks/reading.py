"""Reading the cohort's time series files."""

from collections.abc import Iterator

import numpy as np

from abide_assets.cohort.scans.read import read_scan
from abide_assets.study.reading import ReadingSettings
from benchmarks.timing import Cohort, Row, timed


def run(cohort: Cohort) -> Iterator[Row]:
    settings = ReadingSettings()
    for path in cohort.files:
        path.read_bytes()  # so that neither side waits for the disk
    ours, our_shapes = timed(
        lambda: [read_scan([path], settings).values.shape for path in cohort.files]
    )
    peer, peer_shapes = timed(lambda: [np.loadtxt(path).shape for path in cohort.files])
    assert our_shapes == peer_shapes
    yield Row(
        work=f"Read {len(cohort.files):,} time series files",
        ours_seconds=ours,
        peer="numpy.loadtxt",
        peer_seconds=peer,
        note="Ours also checks each file and standardizes it.",
    )
