"""Runs the alerter in a thread of its own, so that a slow receiver holds up no finding."""

import time
from collections.abc import Callable

from hermes_watch.findings.alerts import Alerter
from hermes_watch.findings.inspector import Report
from hermes_watch.live.worker import Worker
from hermes_watch.problems import Problem

EVERY_S = 0.5


class Courier(Worker):
    def __init__(self, alerter: Alerter, set_problems: Callable[[list[Problem]], None]) -> None:
        # Long enough to record a message that has just gone out.
        super().__init__("courier", stop_timeout_s=5)
        self._alerter, self._set_problems = alerter, set_problems
        self._report: Report | None = None

    def hand_over(self, report: Report) -> None:
        self._report = report

    def _run(self) -> None:
        while not self._stop.wait(EVERY_S):
            self._attempt(self._step)

    def _step(self) -> None:
        if self._report:
            self._alerter.step(self._report, time.monotonic())
            self._set_problems(self._alerter.problems())
