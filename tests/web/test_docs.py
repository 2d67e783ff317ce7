import re
from typing import get_args

import pytest

from hermes_watch.errors import ProblemKind
from hermes_watch.findings.kinds import KINDS, Thresholds
from hermes_watch.settings import Alerts, Settings
from hermes_watch.web.metrics import METRICS
from tests.support.commands import every_command, flags_of
from tests.support.homes import CHECKOUT
from tests.support.routes import documented_routes


def undocumented(names):
    text = "".join(page.read_text(encoding="utf-8") for page in CHECKOUT.glob("docs/*.md"))
    return [name for name in names if f"`{name}`" not in text]


def test_every_option_is_documented():
    tables = {"prices", "budgets", "scenarios", "findings", "alerts", "otlp", "transcripts"}
    tables.add("machines")
    flags = [
        f"[{name}]" if name in tables else f"--{name.replace('_', '-')}"
        for name in Settings.model_fields
    ]
    assert undocumented(flags) == []


def test_every_finding_threshold_and_metric_is_documented():
    assert undocumented([*KINDS, *Thresholds.model_fields, *Alerts.model_fields, *METRICS]) == []


def manual(name):
    return (CHECKOUT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "command"), list(every_command())[1:])
def test_each_command_has_a_row_with_exactly_its_own_flags(name, command):
    [row] = re.findall(rf"^\| `{name}(?: --| PATH| ID|`).*", manual("running.md"), re.M)
    own = set(flags_of(command)) - {"--home", "--state-dir", "--config", "--json"}
    assert set(re.findall(r"(?<![\w-])--\w[\w-]*", row)) == own


def test_every_flag_of_the_server_is_documented():
    assert undocumented(flags_of(dict(every_command())["hermes-watch"])) == []


def test_the_table_of_routes_names_exactly_those_that_exist():
    routes = documented_routes()
    first_cells = "".join(re.findall(r"^\| (`/[^|]+)", manual("api.md"), re.M))
    assert set(re.findall(r"`([^`]+)`", first_cells)) == routes


def test_every_kind_of_problem_is_documented():
    assert [kind for kind in get_args(ProblemKind) if f"`{kind}`" not in manual("api.md")] == []


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        for name, anchor in re.findall(r"]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
