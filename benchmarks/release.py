"""`python -m benchmarks.release COMMIT STUDY...`: `abide run` at an earlier commit, and now.

Each run starts from an empty home, and both use this environment's libraries.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import print_table
from benchmarks.watch import watch

CHECKOUT = Path(__file__).parents[1]


def seconds(code: Path, study: str, runs: int = 1) -> list[float]:
    with TemporaryDirectory() as home:
        settings = {"ABIDE_HOME": home, "PYTHONPATH": code}
        return [watch("abide", "run", study, **settings).seconds for _ in range(runs)]


def measure(commit: str, studies: list[str]) -> Iterator[tuple[str, ...]]:
    with TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for code in (Path(earlier), CHECKOUT):
            seconds(code, "demo")  # Python and Numba compile on the first run.
        for study in studies:
            (then,), (now, again) = seconds(Path(earlier), study), seconds(CHECKOUT, study, 2)
            figures = (then, now, then / now, again)
            yield f"`{Path(study).stem}`", *(f"{figure:.1f}" for figure in figures)


if __name__ == "__main__":
    header = ("Study", f"At {sys.argv[1]} (s)", "Now (s)", "Ratio", "Now, unchanged (s)")
    print_table(header, measure(sys.argv[1], sys.argv[2:]))
