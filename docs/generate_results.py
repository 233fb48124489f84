"""`make results`: writes docs/results.md from the finished studies in `ABIDE_HOME`."""

import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd
from sklearn.metrics import roc_auc_score

from abide_assets.evaluation.columns import RUN
from abide_assets.evaluation.topology_verdict import topology_answer
from abide_assets.store.home import Home

DOCS = Path(__file__).parent


def read(study: str, table: str) -> pd.DataFrame:
    path = Home.from_environment().results(study) / f"{table}.parquet"
    if not path.exists():
        sys.exit(f"{path} is missing. Run the study first.")
    content = pd.read_parquet(path)
    if "complete" in content and not content["complete"].all():
        sys.exit(f"{study} has unfinished fits. Run the whole study first.")
    if table == "metrics":
        verdicts = read(study, "verdicts")
        return content.merge(verdicts.filter([*RUN, "cohort", "verdict"]))
    return content


def schedules(file: str) -> pd.DataFrame:
    """For each network of a study file: its limits, and how its cross-validated fits ended."""
    path = DOCS / file
    limits = pd.DataFrame(tomllib.loads(path.read_text())["parameters"]).T[["epochs", "patience"]]
    losses = read(path.stem, "loss_curves").query(
        "scheme == 'kfold' and curve == 'validation_loss'"
    )
    by_fit = losses.set_index("epoch").groupby(["model", "split"])["loss"]
    fits = by_fit.agg(run="size", best="idxmin").reset_index().join(limits, on="model")
    fits["capped"] = fits["run"] - fits["best"] < fits["patience"]
    ends = fits.groupby("model").agg(
        fits=("run", "size"), capped=("capped", "sum"), first=("best", "min"), last=("best", "max")
    )
    return limits.join(ends).reset_index(names="model")


def on_shared_subjects(study: str) -> pd.DataFrame:
    """The ensemble in each test cohort, on the subjects whom all of them have."""
    scored = read(study, "predictions").query("scheme == 'outside' and model == 'ensemble'")
    in_all = scored.groupby("subject")["cohort"].transform("size") == scored["cohort"].nunique()
    rows = [
        {
            "cohort": cohort,
            "n": len(own),
            "auc": roc_auc_score(own["label"], own["score"]),
            "accuracy": (own["predicted"] == own["label"]).mean(),
            "called_cases": own["predicted"].mean(),
        }
        for cohort, own in scored[in_all].groupby("cohort", sort=False)
    ]
    return pd.DataFrame(rows)


def markdown(table: pd.DataFrame, columns: Mapping[str, str]) -> str:
    """`columns` maps each heading to a format string over the row's values."""
    rows = [
        [form.format(**row).replace("%", "") for form in columns.values()]
        for row in table.to_dict("records")
    ]
    lines = [list(columns), ["---"] * len(columns), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def interval(measure: str, form: str = ".1%") -> str:
    return f"{{{measure}:{form}}} ({{{measure}_low:{form}}} to {{{measure}_high:{form}}})"


def main() -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DOCS),
        undefined=jinja2.StrictUndefined,
        trim_blocks=False,
        keep_trailing_newline=True,
    )
    text = pages.get_template("results.md.jinja").render(
        read=read,
        schedules=schedules,
        on_shared_subjects=on_shared_subjects,
        markdown=markdown,
        interval=interval,
        topology_answer=topology_answer,
    )
    (DOCS / "results.md").write_text(text)


if __name__ == "__main__":
    main()
