from typing import get_args

from hermes_watch.api.metrics import METRICS
from hermes_watch.findings.finding import KINDS
from hermes_watch.problems import ProblemKind
from hermes_watch.settings import Alerts, Settings, Thresholds
from tests.support.homes import CHECKOUT


def undocumented(names):
    text = "".join(page.read_text(encoding="utf-8") for page in CHECKOUT.glob("docs/*.md"))
    return [name for name in names if f"`{name}`" not in text]


def test_every_option_is_documented():
    tables = {"prices", "budgets", "scenarios", "findings", "alerts"}
    flags = [
        f"[{name}]" if name in tables else f"--{name.replace('_', '-')}"
        for name in Settings.model_fields
    ]
    assert undocumented(flags) == []


def test_every_finding_threshold_and_metric_is_documented():
    assert undocumented([*KINDS, *Thresholds.model_fields, *Alerts.model_fields, *METRICS]) == []


def test_every_route_parameter_and_kind_of_problem_is_documented(api):
    paths = api.http.get("/openapi.json").json()["paths"]
    parameters = {
        parameter["name"]
        for methods in paths.values()
        for operation in methods.values()
        for parameter in operation.get("parameters", ())
        if parameter["in"] == "query" and parameter["name"] != "profile"
    }
    assert undocumented([*paths, *parameters, *get_args(ProblemKind)]) == []
