"""`make bench`: every topic, or those named, on the real CC200 cohort."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

from abide_assets.errors import AbideError
from abide_assets.workers.processes import ENVIRONMENT
from benchmarks.measure import measure
from benchmarks.timing import print_table

TOPICS = ("study", "reading", "svm", "tangent", "cpm", "forest", "networks", "topology")
HEADER = ("Work", "Ours (s)", "Peer", "Peer (s)", "Ratio", "Peak GiB", "Note")


def main() -> None:
    topics = sys.argv[1:] or TOPICS
    if not set(topics) <= set(TOPICS):
        sys.exit(f"Topics are: {', '.join(TOPICS)}.")
    # Both sides get one thread, and the memory settings of a study's workers.
    os.environ.update(ENVIRONMENT)
    try:
        print_table(HEADER, (cells for topic in topics for cells in _in_own_process(topic)))
    except AbideError as error:
        sys.exit(str(error))
    print("\n\\* Extrapolated from a part of the work.")


def _in_own_process(topic: str) -> list[tuple[str, ...]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, topic).result()


if __name__ == "__main__":
    main()
