"""The question of Rathore et al. 2019: does topology add anything to correlation?"""

import numpy as np
import pandas as pd

from abide_assets.evaluation.columns import COUNT, RUN, TEXT, numbers, typed_table, with_intervals
from abide_assets.evaluation.held_out import ADAPTED
from abide_assets.evaluation.significance import ALPHA

HYBRID = r"^([a-z0-9]+)_(?:pd|pi|pl|kg|kw|kf)_corr$"
VERDICTS = {
    **RUN,
    "baseline": TEXT,
    "n": COUNT,
    **with_intervals("auc_adjusted_difference", "difference"),
    **numbers("p_value", "p_adjusted"),
    "verdict": TEXT,
}


def topology_verdict(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Each hybrid against its learner on correlation alone, judged by the adjusted p-value."""
    table = typed_table(comparisons, VERDICTS | {"baseline_parcellation": TEXT})
    plain = table["model"].str.extract(HYBRID, expand=False) + "_corr"
    table = table[
        (table["baseline"] == plain) & (table["baseline_parcellation"] == table["parcellation"])
    ]
    direction = np.where(table["auc_adjusted_difference"] > 0, "better", "worse")
    verdict = np.where(table["p_adjusted"] < ALPHA, direction, "no clear difference")
    return typed_table(table.assign(verdict=verdict).sort_values(list(RUN)), VERDICTS)


def topology_answer(verdicts: pd.DataFrame) -> str:
    """The verdicts in two sentences. Results adapted to a site are left out."""
    verdicts = verdicts[verdicts["scheme"] != ADAPTED]
    if verdicts.empty:
        return "This study compares no hybrid model with its learner on correlation alone."
    better, worse = ((verdicts["verdict"] == verdict).sum() for verdict in ("better", "worse"))
    gains = verdicts["auc_adjusted_difference"]
    change = " to ".join(dict.fromkeys(f"{end:+z.3f}" for end in (gains.min(), gains.max())))
    change = f"It changed the adjusted AUC by {change}"
    if (highest := verdicts["auc_adjusted_difference_high"].max()) > 0 and not better:
        change += f", and no 95% interval reaches beyond a gain of {highest:z.3f}"
    return (
        f"{'Topology helped some models' if better else 'There is no evidence that topology helps'}"
        f": added to correlation, it was significantly better in {better} of {len(verdicts)} "
        f"comparisons and worse in {worse}, after Holm's correction. {change}."
    )
