"""One person, as every source describes them."""

from dataclasses import dataclass, replace

ONLY_SITE = "all"


@dataclass(frozen=True)
class Participant:
    """`label` is 1 for a case and 0 for a control, or the target's value if that is a number.

    `excluded` is the reason, if left out.
    """

    subject: str
    file_id: str
    label: float | None
    site: str | None = ONLY_SITE
    age: float | None = None
    sex: str | None = None
    motion: float | None = None
    severity: float | None = None
    group: str | None = None
    fold: str | None = None
    excluded: str | None = None
    # In the order of the cohort's `covariates`.
    covariates: tuple[float | str | None, ...] = ()
    # As the table writes it, where it is known beside a target.
    diagnosis: str | None = None

    def without(self, reason: str | None) -> "Participant":
        """Left out for `reason`, unless there is none or an earlier one."""
        return replace(self, excluded=reason) if reason and not self.excluded else self
