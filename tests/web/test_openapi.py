"""Schemathesis makes requests, valid and not, from our OpenAPI document."""

import re
from copy import deepcopy

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from jsonschema_rs import Draft202012Validator

from hermes_watch.core.paging import encode_cursor
from tests.support.app import run_app
from tests.support.full_home import build_full_home
from tests.support.odd_values import ODD_VALUES
from tests.support.routes import api_document, every_request

pytestmark = pytest.mark.slow

EXAMPLES = settings(
    max_examples=settings().max_examples // 20,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
CURSORS = st.lists(st.sampled_from(ODD_VALUES), max_size=4).map(encode_cursor)
TIMES = st.sampled_from([v for v in ODD_VALUES if isinstance(v, str) and re.match(r"\d{4}-", v)])
# Random text is refused at once, so these get further in.
PLAUSIBLE = {
    "profile": st.just("default"),
    "cursor": st.none() | CURSORS,
    "tz": st.sampled_from(["Pacific/Kiritimati", "Etc/GMT+12", "America"]),
    "since": TIMES,
    "until": TIMES,
}


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(deepcopy(api_document()))


@pytest.fixture(scope="module")
def http(tmp_path_factory, schema):
    """It starts after `schema` has done its imports: Python 3.11 cannot parse in two threads."""
    root = tmp_path_factory.mktemp("openapi").resolve()
    with run_app(build_full_home(root / "hermes"), root / "state") as api:
        yield api.http


def test_no_request_gives_a_fault_and_each_answer_fits_the_document(http, schema, subtests):
    document = api_document()
    for route, urls in every_request(http).items():
        with subtests.test(route):
            answers = validator(document, route)
            fuzz(http, schema[route]["GET"], answers, real_path=urls[0].partition("?")[0])


def validator(document, route):
    """Not Schemathesis's own, which rewrites `prefixItems` into a form that it then refuses."""
    content = document["paths"][route]["get"]["responses"]["200"].get("content", {})
    shape = content.get("application/json", {}).get("schema", {})
    return Draft202012Validator(shape | {"components": document["components"]})


def fuzz(http, operation, answers, real_path):
    modes = map(operation.as_strategy, schemathesis.GenerationMode)

    @EXAMPLES
    @given(st.one_of(*modes), st.booleans(), st.data())
    def ask(case, is_plausible, data):
        request = case.as_transport_kwargs(base_url=str(http.base_url))
        url, query = request["url"], dict(request["params"] or {})
        if is_plausible:
            url = real_path
            query |= {name: data.draw(PLAUSIBLE[name]) for name in PLAUSIBLE if name in query}
        response = http.get(url, params={k: v for k, v in query.items() if v is not None})
        assert response.status_code < 500
        if response.headers.get("content-type") != "application/json":
            return
        if response.is_error:
            assert isinstance(response.json()["detail"], str)
        elif is_plausible:
            answers.validate(response.json())

    ask()
