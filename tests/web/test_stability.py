"""The API only grows."""

import pytest

from tests.support.saved_api import broken_promises, current_document, saved_document


@pytest.mark.slow
def test_nothing_that_was_promised_has_gone():
    assert broken_promises(saved_document(), current_document()) == []


def fields(document, model):
    return document["components"]["schemas"][model]["properties"]


def parameters(document):
    return document["paths"]["/api/costs"]["get"]["parameters"]


def by(document):
    return next(each for each in parameters(document) if each["name"] == "by")


NEW = {"name": "new", "in": "query", "schema": {"type": "string"}}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda d: d["paths"].pop("/api/memory"), "gone: GET /api/memory"),
        (lambda d: parameters(d).remove(by(d)), "gone: GET /api/costs ?by"),
        (lambda d: by(d)["schema"]["enum"].remove("task"), "?by = task"),
        (lambda d: by(d).update(required=True), "required: GET /api/costs ?by"),
        (lambda d: parameters(d).append(NEW | {"required": True}), "required: GET /api/costs ?new"),
        (lambda d: fields(d, "Session").pop("title"), ".items[].title"),
        (lambda d: fields(d, "Commit").pop("subject"), ".git.last_commit.subject"),
        (lambda d: fields(d, "JobFacts").pop("error"), ".facts<JobFacts>.error"),
        (lambda d: fields(d, "Finding")["severity"]["enum"].remove("info"), ".severity = info"),
        (lambda d: fields(d, "Soul")["chars"].update(type="string"), ".chars: integer"),
    ],
)
def test_a_loss_is_noticed(change, named):
    change(changed := saved_document())
    assert any(each.endswith(named) for each in broken_promises(saved_document(), changed))


def test_additions_are_welcome():
    changed = saved_document()
    changed["paths"]["/api/new/{trace_id}"] = changed["paths"]["/api/memwatch/{trace_id}"]
    parameters(changed).append(NEW)
    by(changed)["schema"]["enum"].append("week")
    fields(changed, "Session")["new"] = {"type": "string"}
    assert broken_promises(saved_document(), changed) == []
