"""What all routes have in common: the guard, the shape of lists and errors, the page shell."""

import re

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.homes import LIST_ROUTES
from tests.support.routes import api_document

SITES = [
    ({"Host": "localhost:9330"}, 200),
    ({"Host": "[::1]:9330"}, 200),
    ({"Origin": "http://127.0.0.1:9330"}, 200),
    ({"Host": "rebound.example:9330"}, 403),
    ({"Host": "localhost.rebound.example"}, 403),
    ({"Host": "127.0.0.1@rebound.example"}, 403),
    ({"Origin": "https://other.example"}, 403),
    ({"Origin": "http://127.0.0.1:8000"}, 403),
    ({"Origin": "null"}, 403),
]


@pytest.mark.parametrize("path", ["/", "/api/memory", "/healthz", "/openapi.json"])
def test_only_our_own_host_and_origin_are_served(api, path):
    for headers, status in SITES:
        response = api.http.get(path, headers=headers)
        assert response.status_code == status, headers
        assert not [name for name in response.headers if name.startswith("access-control")]
        assert "default-src 'self'" in response.headers["content-security-policy"]


def test_an_allowed_host_is_served_directly_and_through_a_proxy(open_api, home):
    http = open_api(home, allowed_host=["Hermes.example"]).http
    assert http.get("/healthz", headers={"Host": "hermes.example:8443"}).status_code == 200
    assert http.get("/healthz", headers={"Origin": "https://hermes.example"}).status_code == 200
    assert http.get("/healthz", headers={"Host": "other.example"}).status_code == 403


def test_the_websocket_refuses_another_origin(server):
    with server.listen(origin=server.url):
        assert server.get("status")["clients"] == 1
    with pytest.raises(InvalidStatus, match="403"), server.listen(origin="https://other.example"):
        pass


def test_the_api_changes_nothing_but_a_snooze(api):
    paths = api_document()["paths"]
    writers = [path for path, methods in paths.items() if methods.keys() != {"get"}]
    assert writers == ["/api/findings/{finding_id}/snooze"]
    assert api.http.post("/api/memory").status_code == 405


@pytest.mark.parametrize("route", LIST_ROUTES)
def test_every_list_has_one_shape_and_refuses_an_unknown_profile(api, route):
    assert api.get(route).keys() >= {"items", "total", "next", "problems"}
    response = api.http.get(f"/api/{route}", params={"profile": "../.."})
    assert (response.status_code, list(response.json())) == (404, ["detail"])


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/api/sessions?limit=0", 422, "limit"),
        ("/api/sessions?limit=5001", 422, "limit"),
        ("/api/sessions?sort=colour", 422, "sort"),
        ("/api/memory?cursor=nonsense", 422, "cursor"),
        ("/api/costs?by=mood", 422, "by"),
        ("/api/costs?since=05/01/2026", 422, "since"),
        ("/api/costs?until=9999-13-01", 422, "until"),
        ("/api/costs?tz=../../etc/passwd", 422, "tz"),
        ("/api/memwatch/a/series?since=nan", 422, "since"),
        ("/api/memwatch/a/series", 404, "no such trace"),
        ("/api/sessions/a", 404, "no such session"),
        ("/api/nothing", 404, "Not Found"),
    ],
)
def test_a_bad_request_gets_one_sentence_that_names_the_cause(api, url, status, cause):
    response = api.http.get(url)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_deep_link_gets_the_page_and_its_assets_under_a_base_path(open_api, home):
    http = open_api(home, base_path="hermes/").http
    page = http.get("/hermes/processes/2026-06-15T0914-4242").text
    assert '<base href="/hermes/"' in page
    assets = re.findall(r'"\./(assets/[^"]+)"', page)
    assert len(assets) >= 2
    assert {http.get(f"/hermes/{asset}").status_code for asset in assets} == {200}
    # A proxy may strip the prefix, or pass it on.
    assert {http.get(f"{prefix}/api/memory").status_code for prefix in ("", "/hermes")} == {200}
    assert {http.get(f"/{asset}").status_code for asset in assets} == {200}
    assert http.get("/hermes/nothing").status_code == 404
