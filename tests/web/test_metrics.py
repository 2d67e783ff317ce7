"""/metrics, and the rules and the dashboard in monitoring/, against the real Prometheus."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from hermes_watch.demo.files import write, write_json
from hermes_watch.hermes.sessions.usage import Counters
from hermes_watch.web.metrics import METRICS, MOST_JOBS, MOST_MODELS
from tests.support.costs import make_call
from tests.support.findings import failed_job, fill_user_memory, tick
from tests.support.gateway import GONE, write_state
from tests.support.homes import CHECKOUT, job, write_jobs
from tests.support.server import PATIENCE_S, end, eventually

pytestmark = pytest.mark.slow

SHIPPED = CHECKOUT / "monitoring"
AWKWARD = 'a "quoted"\\\nname, 潮'


@pytest.fixture
def promtool():
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Needs `prometheus` and `promtool` on PATH.")

    def promtool(*arguments, text=""):
        done = subprocess.run(["promtool", *arguments], input=text, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return promtool


@pytest.fixture
def troubled(home, db):
    """A home that gives every metric a series. It has spent $2.50."""
    write_json(home / "config.yaml", {"model": {"default": "large", "context_length": 10_000}})
    db.start_session("s", time.time() - 1, "cli")
    make_call(home, db, "s", time.time(), usd=2.5)
    write_state(home, GONE)
    tick(home, 900)
    write_jobs(home, failed_job(AWKWARD, id="a"), job("b"))
    fill_user_memory(home, 275)
    return home


def series(api, name, *labels):
    families = text_string_to_metric_families(api.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return {"/".join(sample.labels[label] for label in labels): sample.value for sample in samples}


@pytest.mark.usefixtures("troubled")
def test_metrics_hold_the_home_s_figures(api):
    assert series(api, "hermes_spend_usd", "profile", "model") == {"default/large": 2.5}
    assert series(api, "hermes_period_spend_usd", "period")["hour"] == 2.5
    tokens = {"input": 1000, "output": 100, "cache_read": 0, "cache_write": 0}
    assert series(api, "hermes_tokens", "type") == tokens
    assert series(api, "hermes_context_max_ratio", "profile") == {"default": 0.1}
    assert series(api, "hermes_cron_jobs", "state") == {"enabled": 2, "failing": 1, "overdue": 0}
    assert series(api, "hermes_cron_job_failed", "cron_job") == {AWKWARD: 1}
    assert series(api, "hermes_memory_fill_ratio", "store")["user"] == 0.2
    findings = series(api, "hermes_findings", "kind", "severity")
    assert {key for key, count in findings.items() if count} == {
        "scheduler_down/critical",
        "cron_failing/warning",
    }


def test_an_unknown_figure_has_no_series(home, api):
    write(home / "state.db", "torn" * 1000)
    write(home / "cron/jobs.json", "{")
    unknown = "spend_usd period_spend_usd tokens turns_running cron_jobs gateway_up scheduler_up"
    assert [name for name in unknown.split() if series(api, f"hermes_{name}")] == []


def test_labels_are_bounded_and_the_sums_stay_whole(home, db, api):
    for number in range(1, 61):
        db.start_session(f"s{number}", time.time(), "cli")
        db.add_usage(f"s{number}", time.time(), f"m{number}", Counters(1, 10**6, cost_usd=number))
    write_jobs(home, *(job(f"j{number}") for number in range(60)))
    spend = series(api, "hermes_spend_usd", "model")
    assert (len(spend), sum(spend.values())) == (MOST_MODELS + 1, sum(range(61)))
    assert len(series(api, "hermes_cron_job_next_run_timestamp_seconds", "cron_job")) == MOST_JOBS
    assert series(api, "hermes_cron_jobs", "state")["enabled"] == 60


def test_promtool_passes_every_metric(promtool, troubled, open_api):
    text = open_api(troubled, budgets={"daily_usd": 100}).http.get("/metrics").text
    assert set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE)) == set(METRICS)
    promtool("check", "metrics", text=text)


def test_the_rules_fire_when_they_should(promtool):
    promtool("check", "config", SHIPPED / "prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("rules_test.yml"))


@contextmanager
def run_prometheus(folder, servers):
    """With the shipped config, but for its targets and its pace. Yields a way to query it."""
    config = yaml.safe_load((SHIPPED / "prometheus.yml").read_text())
    config["global"] = {"evaluation_interval": "1s"}
    config["rule_files"] = [str(SHIPPED / name) for name in config["rule_files"]]
    targets = [server.url.removeprefix("http://") for server in servers]
    config["scrape_configs"][0] |= {
        "scrape_interval": "2s",
        "static_configs": [{"targets": targets}],
    }
    write_json(folder / "prometheus.yml", config)
    flags = [
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--web.listen-address=127.0.0.1:0",
    ]
    with subprocess.Popen(["prometheus", *flags]) as process, httpx.Client(trust_env=False) as http:

        def query(expression):
            response = http.get(f"{url}/api/v1/query", params={"query": expression})
            assert response.status_code == 200, response.text
            return response.json()["data"]["result"]

        try:
            sockets = psutil.Process(process.pid).net_connections
            [port] = eventually(lambda: [s.laddr.port for s in sockets() if s.status == "LISTEN"])
            url = f"http://127.0.0.1:{port}"
            eventually(lambda: http.get(f"{url}/-/ready").is_success)
            yield query
        finally:
            end(process)


@pytest.mark.usefixtures("promtool", "troubled")
def test_prometheus_scrapes_two_machines_and_answers_every_panel(tmp_path, serve):
    fill_user_memory(tmp_path / "other")
    servers = serve(), serve("--home", tmp_path / "other", "--state-dir", tmp_path / "other state")
    dashboard = json.loads((SHIPPED / "grafana.json").read_text())
    queries = {panel["title"]: panel["targets"][0]["expr"] for panel in dashboard["panels"]}

    with run_prometheus(tmp_path / "prometheus", servers) as query:

        def shown(title, instance=".*"):
            expression = queries[title].replace("$instance", instance).replace("$profile", ".*")
            return [float(row["value"][1]) for row in query(expression)]

        eventually(lambda: shown("Warnings") == [2], patience_s=3 * PATIENCE_S)
        for title in queries:
            eventually(lambda title=title: shown(title))
        # A scrape that takes over two seconds fails, and hides its machine until the next one.
        assert eventually(lambda: shown("Spend per hour")) == [2.5]
        other = servers[1].url.removeprefix("http://")
        eventually(
            lambda: (shown("Critical findings"), shown("Critical findings", other)) == ([1], [0])
        )
        [alert] = eventually(lambda: query('ALERTS{alertname="HermesCritical"}'))
        assert alert["metric"]["kind"] == "scheduler_down"
        for variable in dashboard["templating"]["list"][1:]:
            selector, label = re.fullmatch(
                r"label_values\((.*), (\w+)\)", variable["query"]
            ).groups()
            assert all(label in row["metric"] for row in eventually(lambda s=selector: query(s)))
