"""Tables as Dagster metadata. Cells are records, never Markdown, so users' text stays text."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagster import MetadataValue, TableColumn, TableRecord, TableSchema

if TYPE_CHECKING:
    import pandas as pd

_ROWS_SHOWN = 20
_COLUMNS_SHOWN = 16


def table_metadata(table: "pd.DataFrame", path: Path) -> dict[str, Any]:
    """No column schema: the UI would put its dozens of rows above the preview."""
    shown = with_intervals(table.head(_ROWS_SHOWN))
    limits = [(_ROWS_SHOWN, len(table), "rows"), (_COLUMNS_SHOWN, shown.shape[1], "columns")]
    cuts = [f"{most} of {count} {what}" for most, count, what in limits if count > most]
    title = f"preview ({', '.join(cuts)})" if cuts else "preview"
    return {
        **({title: records(shown.iloc[:, :_COLUMNS_SHOWN])} if len(table) else {}),
        **file_metadata(table, path),
    }


def file_metadata(table: "pd.DataFrame", path: Path) -> dict[str, Any]:
    return {"dagster/row_count": len(table), "path": MetadataValue.path(path)}


def with_intervals(table: "pd.DataFrame") -> "pd.DataFrame":
    """Puts each measure and its interval in one cell, as in 0.712 (0.684 to 0.741)."""
    for name in [name for name in table if {f"{name}_low", f"{name}_high"} <= set(table)]:
        columns = [name, f"{name}_low", f"{name}_high"]
        cells = [
            f"{value:z.3f} ({low:z.3f} to {high:z.3f})".replace(" (nan to nan)", "").replace(
                "nan", ""
            )
            for value, low, high in table[columns].astype(float).to_numpy()
        ]
        table = table.assign(**{name: cells}).drop(columns=columns[1:])
    return table


def records(table: "pd.DataFrame") -> MetadataValue:
    rows = json.loads(table.to_json(orient="records", double_precision=4))
    schema = TableSchema([TableColumn(str(name), str(kind)) for name, kind in table.dtypes.items()])
    return MetadataValue.table([TableRecord(row) for row in rows], schema)
