"""A simulated cohort with site effects and a planted difference, written as ordinary files."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock

from abide_assets.errors import StoreError, StudyError

PARCELLATIONS = ("coarse", "fine")
NETWORKS = 4
PLANTED = 6
README = """# Simulated cohort

Everything in this folder is simulated. No person was scanned, and no result on it says anything
about autism. The regions' coordinates are made up.

Sites differ in connectivity and in scan length. The groups differ in these coarse connections:

"""


class Planted(NamedTuple):
    """Two coarse regions, counted from 0, that correlate more (1) or less (-1) in cases."""

    first: int
    second: int
    sign: int


def simulate_cohort(
    folder: Path,
    *,
    seed: int = 0,
    subjects: int = 120,
    regions: int = 32,
    volumes: int = 120,
    sites: Sequence[str] = ("North", "South", "West"),
    effect: float = 0.22,
    parcellations: Sequence[str] = PARCELLATIONS,
) -> list[Planted]:
    """Write the cohort into `folder`. Files that are already right are not touched.

    `effect` is the groups' difference in the coupling of each planted pair; 0 plants nothing.
    `volumes` is the first site's scan length, and the others are up to a quarter shorter.
    The fine parcellation splits every second coarse region in two.
    """
    if regions < 4 or volumes < 8 or not sites or not set(parcellations) <= set(PARCELLATIONS):
        raise StudyError("Simulate at least 4 regions, 8 volumes and a site, as coarse or fine.")
    rng = np.random.default_rng([seed, 0])
    pairs = rng.permutation(regions)[: 2 * min(PLANTED, regions // 2)].reshape(-1, 2)
    planted = [Planted(int(min(pair)), int(max(pair)), (-1) ** k) for k, pair in enumerate(pairs)]
    brain = _Brain(rng, regions, volumes, len(sites), planted, effect)
    names = {name: _region_names(name, len(brain.parents[name])) for name in PARCELLATIONS}

    def files() -> Iterator[tuple[str, bytes]]:
        connections = "".join(
            f"- {names['coarse'][first]} and {names['coarse'][second]}: {sign * effect:+g} in ASD\n"
            for first, second, sign in planted
        )
        yield "README.md", (README + connections).encode()
        for name in parcellations:
            yield (
                f"{name}_labels.tsv",
                _label_table(names[name], brain.coordinates[name], brain.networks[name]),
            )
        rows = ["participant_id\tgroup\tsite\tage\tsex\tmean_fd\tados\n"]
        for number in range(subjects):
            own = np.random.default_rng([seed, 1, number])
            subject, label, site = f"sub-{number + 1:03}", number % 2, number // 2 % len(sites)
            expression = label - 0.5 + 0.3 * own.normal()
            rows.append(_participant_row(own, subject, label, sites[site], expression))
            scans = brain.scan(own, site, expression)
            for name in parcellations:
                yield f"{name}/{subject}_timeseries.tsv", _scan_table(names[name], scans[name])
        # Last, so that a table never lists a scan that is yet to be written.
        yield "participants.tsv", "".join(rows).encode()

    _write(folder, files())
    return planted


def is_simulated(folder: Path) -> bool:
    readme = folder / "README.md"
    return readme.is_file() and readme.read_bytes().startswith(README.encode())


class _Brain:
    """Regions load on a few networks, a little differently at each site and in each subject."""

    def __init__(
        self,
        rng: np.random.Generator,
        regions: int,
        volumes: int,
        sites: int,
        planted: list[Planted],
        effect: float,
    ) -> None:
        network = np.arange(regions) * NETWORKS // regions
        shared = 0.8 * np.eye(NETWORKS)[network] + 0.1 * rng.normal(size=(regions, NETWORKS))
        self.loadings = shared + 0.1 * rng.normal(size=(sites, regions, NETWORKS))
        self.lengths = np.linspace(volumes, 0.75 * volumes, sites).round().astype(int)
        self.planted, self.effect = planted, effect
        coarse = np.arange(regions)
        self.parents = {"coarse": coarse, "fine": np.repeat(coarse, 2 - coarse % 2)}
        self.networks = {name: network[parents] for name, parents in self.parents.items()}
        # Mirrored pairs of regions, from back to front, inside an ellipsoid the size of a brain.
        y = np.linspace(-0.85, 0.85, regions)
        angle = rng.uniform(-0.5, 1.3, regions)[coarse // 2]
        radius = 0.85 * np.sqrt(1 - y**2)
        unit = np.c_[(-1) ** (coarse + 1) * radius * np.cos(angle), y, radius * np.sin(angle)]
        centres = unit * [65, 80, 55] + [0, -18, 15]
        fine = centres[self.parents["fine"]]
        self.coordinates = {"coarse": centres, "fine": fine + rng.uniform(-5, 5, fine.shape)}

    def scan(self, rng: np.random.Generator, site: int, expression: float) -> dict[str, np.ndarray]:
        """(volumes, regions) for each parcellation."""
        loadings = self.loadings[site] + 0.1 * rng.normal(size=self.loadings[site].shape)
        length, regions = self.lengths[site] + 1, len(loadings)
        signals = rng.normal(size=(length, NETWORKS)) @ loadings.T
        signals += rng.normal(size=(length, regions))
        for first, second, sign in self.planted:
            coupling = sign * self.effect * expression / 2
            signals[:, [first, second]] += coupling * signals[:, [second, first]]
        fine = signals[:, self.parents["fine"]]
        fine = fine + 0.4 * rng.normal(size=fine.shape)
        # Each volume carries over some of the last, as blood flow does.
        return {"coarse": signals[1:] + 0.4 * signals[:-1], "fine": fine[1:] + 0.4 * fine[:-1]}


def _region_names(parcellation: str, regions: int) -> list[str]:
    return [f"simulated_{parcellation}_{number:02}" for number in range(1, regions + 1)]


def _participant_row(
    rng: np.random.Generator, subject: str, label: int, site: str, expression: float
) -> str:
    age, motion = 7 + rng.gamma(3, 3), rng.lognormal(-2.4 + 0.1 * label, 0.5)
    sex = "M" if rng.random() < 0.75 else "F"
    ados = int(np.clip(round(8 + 8 * expression + 2 * rng.normal()), 2, 22)) if label else "n/a"
    return (
        f"{subject}\t{'ASD' if label else 'TC'}\t{site}\t{age:.1f}\t{sex}\t{motion:.3f}\t{ados}\n"
    )


def _label_table(names: list[str], coordinates: np.ndarray, networks: np.ndarray) -> bytes:
    regions = enumerate(zip(names, coordinates, networks, strict=True), start=1)
    rows = [
        f"{index}\t{name}\t{x:.1f}\t{y:.1f}\t{z:.1f}\t{network + 1}\n"
        for index, (name, (x, y, z), network) in regions
    ]
    return ("index\tname\tx\ty\tz\tnetwork\n" + "".join(rows)).encode()


@cache
def _numerals() -> np.ndarray:
    """-9.999 to 9.999, all of one width: looking numbers up is far faster than formatting them."""
    return np.array([f"{n / 1000:.4f}"[:6] + "\t" for n in range(-9999, 10000)], dtype="S7")


def _scan_table(names: list[str], signals: np.ndarray) -> bytes:
    thousandths = np.clip(np.rint(1000 * signals), -9999, 9999).astype(int)
    lines = np.ascontiguousarray(_numerals()[thousandths + 9999]).view(np.uint8)
    lines[:, -1] = ord("\n")
    return ("\t".join(names) + "\n").encode() + lines.tobytes()


def _write(folder: Path, files: Iterator[tuple[str, bytes]]) -> None:
    draft = folder / ".draft"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            taken = any((folder / name).exists() for name in ("README.md", "participants.tsv"))
            if taken and not is_simulated(folder):
                raise StoreError(f"{folder} holds other data. Simulate into an empty folder.")
            for name, content in files:
                file = folder / name
                if not file.is_file() or file.read_bytes() != content:
                    file.parent.mkdir(exist_ok=True)
                    draft.write_bytes(content)
                    draft.replace(file)
    except OSError as error:
        raise StoreError(f"Cannot write the simulated cohort to {folder}: {error}") from error
