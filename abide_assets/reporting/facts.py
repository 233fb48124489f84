"""What a study has and lacks, so that no sentence or figure speaks of what is not there."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Facts:
    """Plain values, so that they can be sent to the workers that draw."""

    # False if the study predicts a number.
    of_groups: bool
    # These five are as in `Target`.
    target: str
    measure: str
    plain: str
    word: str
    chance: float
    adjusted_for: tuple[str, ...] = ()
    # What the models marked † read beside the scans.
    also_read: str = ""
    several_sites: bool = False
    repeated: bool = False
    # These three decide the colours. Models are named by their titles.
    parcellations: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()

    def adjusted(self, measure: str = "") -> str:
        """As in "adjusted AUC". With no confound to adjust for, it is just "AUC"."""
        return f"adjusted {measure or self.word}" if self.adjusted_for else measure or self.word

    def unadjusted(self, measure: str = "") -> str:
        return f"plain {measure or self.word}" if self.adjusted_for else measure or self.word


def heading(words: str) -> str:
    """With a capital, unless it starts with a symbol such as r."""
    return words if len(words.split()[0]) == 1 else words[0].upper() + words[1:]
