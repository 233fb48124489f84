"""Dagster's SQLite event log, kept open for the length of a command-line run."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SqliteEventLogStorage,
)
from sqlalchemy import Connection, Engine, StaticPool, create_engine

_BUSY_SECONDS = 30


class OpenEventLog(SqliteEventLogStorage):
    """The same files. Dagster's own class connects anew for each event, at seconds a study."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        # Dagster's constructor connects already.
        self._engines: dict[str, Engine] = {}
        self._turns = RLock()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def run_connection(self, run_id: Any = None) -> Iterator[Connection]:
        with self._turns:
            if run_id not in self._engines:
                # Dagster's first connection creates the database.
                with super().run_connection(run_id) as first:
                    options = {"timeout": _BUSY_SECONDS, "check_same_thread": False}
                    self._engines[run_id] = create_engine(
                        first.engine.url, poolclass=StaticPool, connect_args=options
                    )
            with self._engines[run_id].begin() as connection:
                yield connection

    def index_connection(self) -> Any:
        return self.run_connection(INDEX_SHARD_NAME)

    def dispose(self) -> None:
        super().dispose()
        while self._engines:
            self._engines.popitem()[1].dispose()
