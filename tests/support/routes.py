"""A request for every route in the OpenAPI document, so that a new route is covered unasked."""

import re
from functools import cache
from urllib.parse import quote, urlencode

from hermes_watch.app import create_app, create_core
from hermes_watch.settings import Settings

_FEATURES = create_core(Settings()).features
PAGES = {page for feature in _FEATURES for page in feature.pages}
_NEEDED = {"search": {"q": "the"}, "preview": {"budget_tokens": 100_000}}
# Elsewhere a route's ids come from the list at the path before them.
_NESTED = {"/api/cron/{job_id}/runs/{run_id}": ("/api/cron/runs", "job_id", "id")}


def documented_routes():
    """Unlike the OpenAPI document, these include the WebSockets."""
    routers = (router for feature in _FEATURES for router in feature.routers)
    return {route.path_format for r in routers if r.include_in_schema for route in r.routes}


@cache
def api_document():
    """What /openapi.json gives. Each app would take over a second to make it again."""
    return create_app(Settings()).openapi()


def operations():
    paths = api_document()["paths"]
    return {path: methods["get"] for path, methods in paths.items() if "get" in methods}


def every_request(http, routes=None):
    """By route, its URLs: plain, then with each value of each choice. None where it has no item."""
    requests = {}
    for route, operation in (routes or operations()).items():
        if not (path := _fill(http, route)):
            requests[route] = None
            continue
        parameters = [p for p in operation.get("parameters", ()) if p["in"] == "query"]
        needed = _NEEDED.get(route.rpartition("/")[2], {})
        choices = [{p["name"]: value} for p in parameters for value in _values(p["schema"])]
        requests[route] = [
            f"{path}?{urlencode(needed | choice)}".rstrip("?") for choice in [{}, *choices]
        ]
    return requests


def visit_every_route(http, may_be_empty=False, with_choices=False):
    """Each route must have an item to show, and answer well."""
    for route, urls in every_request(http).items():
        assert urls or may_be_empty, f"This home has nothing to ask {route} for."
        for url in (urls or [])[: None if with_choices else 1]:
            response = http.get(url)
            assert response.status_code == 200, (url, response.text)


def _fill(http, route):
    if route in _NESTED:
        listing, *fields = _NESTED[route]
        ids = iter(_ids(http, listing, fields))
        path = re.sub(r"{\w+}", lambda found: next(ids, found[0]), route)
        return None if "{" in path else path
    while found := re.search(r"/{\w+}", route):
        listing = route[: found.start()]
        if not (ids := _ids(http, listing, ["id"])):
            return None
        route = f"{listing}/{ids[0]}{route[found.end() :]}"
    return route


def _ids(http, listing, fields):
    items = http.get(listing, params={"limit": 3}).json().get("items")
    return [quote(str(items[-1][field])) for field in fields] if items else []


def _values(schema):
    return [value for option in schema.get("anyOf", [schema]) for value in option.get("enum", ())]
