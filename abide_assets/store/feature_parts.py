"""Per-subject features in an entry. A list of arrays is stored joined, with its offsets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

# One item per subject: an array's rows, or a list of arrays where their lengths differ.
Part = np.ndarray | list[np.ndarray]


def take(part: Part, rows: np.ndarray) -> Any:
    return part[rows] if isinstance(part, np.ndarray) else [part[row] for row in rows]


def join_parts(cohorts: Sequence[Sequence[Any]]) -> list[Any]:
    """The parts of several lists of subjects, as those of one."""
    if len(cohorts) == 1:
        return list(cohorts[0])
    return [
        np.concatenate(same)
        if isinstance(same[0], np.ndarray)
        else [item for part in same for item in part]
        for same in zip(*cohorts, strict=True)
    ]


def pack_parts(parts: Sequence[Any]) -> dict[str, np.ndarray]:
    arrays = {}
    for index, part in enumerate(parts):
        if isinstance(part, np.ndarray):
            arrays[f"part{index}"] = part
        else:
            arrays[f"part{index}"] = np.concatenate(part)
            arrays[f"ends{index}"] = np.cumsum([len(item) for item in part], dtype=np.int64)
    return arrays


def unpack_parts(arrays: Mapping[str, np.ndarray], subjects: slice = slice(None)) -> list[Any]:
    parts: list[Any] = []
    while (values := arrays.get(f"part{len(parts)}")) is not None:
        if (ends := arrays.get(f"ends{len(parts)}")) is None:
            parts.append(values[subjects])
        else:
            spans = zip(np.append(0, ends[:-1])[subjects], ends[subjects], strict=True)
            parts.append([values[start:end] for start, end in spans])
    return parts
