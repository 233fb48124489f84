"""An experiment's pages in the MLflow UI. Links are relative, so that they hold on any port."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from abide_assets.tracking.run_history import SUPERSEDED

if TYPE_CHECKING:
    from abide_assets.evaluation.targets import Target

VIEW = "mlflow.sharedViewState."
HISTORY = "history"
_NAME = "attributes.`Run Name`"


@dataclass(frozen=True)
class Pages:
    experiment: str

    def run(self, run_id: str) -> str:
        return self._page(f"/{run_id}")

    def report(self, run_id: str) -> str:
        return self._page(f"/{run_id}/artifacts/report.html")

    def view(self, name: str) -> str:
        """A scheme's `ranking_view` or the `history_view`, which the experiment must have."""
        return self._page(viewStateShareKey=name)

    def _page(self, path: str = "", **query: str) -> str:
        # Otherwise MLflow surrounds the page with its menus for language models.
        words = urlencode({**query, "workflowType": "machine_learning"}, quote_via=quote)
        return f"#/experiments/{self.experiment}/runs{path}?{words}"


def ranking_view(scheme: str, target: "Target | None" = None) -> dict[str, str]:
    """The experiment's tag for a table of current runs, best first. MLflow's own has no metric."""
    current = f"params.scheme = '{scheme}' and tags.{SUPERSEDED} = 'false'"
    return _view(scheme, current, "tags.`rank`", _columns(target))


def history_view(target: "Target") -> dict[str, str]:
    """The tag for a table of every run, with each model's side by side."""
    columns = [f"tags.`{SUPERSEDED}`", *_columns(target)]
    return _view(HISTORY, "params.scheme != ''", "tags.`mlflow.runName`", columns)


def _columns(target: "Target | None") -> list[str]:
    """A study that has not run yet has no measures to show."""
    ends = ("", "_low", "_high")
    measures = [*(target.measure + end for end in ends), *target.shown] if target else []
    return ["tags.`verdict`", *(f"metrics.`{name}`" for name in measures)]


def _view(name: str, search: str, order: str, columns: list[str]) -> dict[str, str]:
    view = {
        "searchFilter": search,
        "orderByKey": order,
        "orderByAsc": True,
        "selectedColumns": columns,
        "columnOrder": [_NAME, "runDateAndNestInfo", *columns, "duration"],
        "columnWidths": {_NAME: 380, **dict.fromkeys(columns, 120)},
    }
    return {VIEW + name: json.dumps(view)}
