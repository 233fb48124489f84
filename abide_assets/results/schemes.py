"""What the validation schemes are called, in the order that they are shown."""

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
