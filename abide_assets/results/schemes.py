"""What the validation schemes are called, in the order that they are shown."""

import pandas as pd

from abide_assets.evaluation.held_out import ADAPTED, OUTSIDE

SCHEME_TITLES = {
    OUTSIDE: "Test cohort",
    "kfold": "Cross-validation",
    "site": "Leave-site-out",
    ADAPTED: "Leave-site-out, adapted to the site's unlabelled scans",
    "within": "Within each site",
}
# For figures and the report, which set adapted results last and explain them in a footnote.
SCHEME_NAMES = {scheme: title for scheme, title in SCHEME_TITLES.items() if scheme != ADAPTED}
SCHEME_NAMES[ADAPTED] = "Adapted to the site ‡"


def marks_in(table: pd.DataFrame, also_read: str) -> list[str]:
    """What † and ‡ mean, if the table has them."""
    if table.empty:
        return []
    names = table.filter(["name", "baseline_name"]).to_numpy().flat
    marks = {
        f"† Also reads {also_read}": any("†" in name for name in names),
        "‡ Saw the site’s unlabelled scans": (table["scheme"] == ADAPTED).any(),
    }
    return [note for note, applies in marks.items() if applies]
