"""Builds the page at /docs from the OpenAPI document, since FastAPI's own needs a CDN."""

from collections import defaultdict
from typing import NamedTuple

from hermes_watch.web.reference.examples import Examples
from hermes_watch.web.reference.fields import Field, Schema, answer_fields, named_types, parameter
from hermes_watch.web.templates import render

_SERVER_ROUTES = ("/healthz", "/metrics", "/api/status")


class DocumentedRoute(NamedTuple):
    id: str
    method: str
    path: str
    description: str
    command: str
    parameters: list[Field]
    fields: list[Field]


def reference_page(document: Schema, origin: str, base_path: str, has_token: bool) -> str:
    examples, schemas = Examples(origin + base_path, has_token), document["components"]["schemas"]
    topics: dict[str, list[DocumentedRoute]] = defaultdict(list)
    for path in sorted(document["paths"], key=lambda path: (_topic(path) != "server", path)):
        for method, operation in document["paths"][path].items():
            topics[_topic(path)].append(_route(method.upper(), path, operation, schemas, examples))
    fields = (field for routes in topics.values() for route in routes for field in route.fields)
    return render(
        "reference.html",
        version=document["info"]["version"],
        base_path=base_path,
        has_token=has_token,
        topics=topics,
        types=named_types(fields, schemas),
        listen=examples.listen,
        socket_topics=schemas["Topic"]["enum"],
    )


def _topic(path: str) -> str:
    return "server" if path in _SERVER_ROUTES else path.removeprefix("/api").split("/")[1]


def _route(
    method: str, path: str, operation: Schema, schemas: dict[str, Schema], examples: Examples
) -> DocumentedRoute:
    answer = operation["responses"]["200"]["content"].get("application/json", {})
    return DocumentedRoute(
        id=operation["operationId"],
        method=method,
        path=path,
        description=operation.get("description", ""),
        command=examples.request(operation["operationId"], method, path),
        parameters=[parameter(each) for each in operation.get("parameters", ())],
        fields=list(answer_fields(answer.get("schema", {}), schemas)),
    )
