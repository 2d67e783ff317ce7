"""Stores the benchmark history. Rows are only ever added."""

import os
from typing import Literal

from pydantic import Field, ValidationError

from hermes_watch.core.model import Model, Time
from hermes_watch.core.private_files import open_private
from hermes_watch.core.store import Store
from hermes_watch.errors import SourceError

Status = Literal["ok", "failed", "timed_out"]


class Metric(Model):
    name: str
    value: float | None = Field(
        description="The median over the iterations. Null if the scenario never printed it."
    )


class ScenarioResult(Model):
    """This is one scenario's result. It is stored as JSON, so a new field needs a default."""

    scenario: str
    generated_at: Time
    status: Status
    error: str | None
    iterations: int = Field(description="How many were started. A failure ends the scenario.")
    elapsed_ms: float | None = Field(description="The median of one iteration.")
    max_rss_mb: float | None = Field(
        description="The highest peak of any one process in any iteration."
    )
    metric: Metric | None
    command: str = Field(description="With what looks like a credential masked.")
    commit: str | None
    dirty: bool | None = Field(description="Whether tracked files differed from that commit.")
    platform: str
    machine: str
    runtime: str | None = Field(description="The command's interpreter and its version.")
    hermes_watch_version: str
    log: str = Field(description="The path of its log, which is not served.")


class BenchmarkHistory:
    def __init__(self, database: Store) -> None:
        self.database = database
        self.folder = database.path.with_name("benchmarks")
        self.latest = self.folder / "latest-id"
        """This file signals a new result, since the store also changes for other reasons."""

    def results(self) -> dict[int, ScenarioResult]:
        """Returns the results by id, oldest first."""
        if not os.path.exists(self.database.path):
            return {}
        with self.database.transaction() as connection:
            rows = connection.execute("SELECT id, result FROM benchmark_runs ORDER BY id")
            try:
                return {row_id: ScenarioResult.model_validate_json(text) for row_id, text in rows}
            except ValidationError:
                raise SourceError("corrupt", "Holds a benchmark that cannot be read.") from None

    def append(self, result: ScenarioResult) -> int:
        with self.database.transaction() as connection:
            row_id = connection.execute(
                "INSERT INTO benchmark_runs (result) VALUES (?)", (result.model_dump_json(),)
            ).lastrowid
        assert row_id
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with open(self.latest, "wb", opener=open_private) as file:
            file.write(b"%d\n" % row_id)
        return row_id
