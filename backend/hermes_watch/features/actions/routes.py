"""The routes of the actions. Each answers when Hermes has, or after a while with `running`."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request, Response

from hermes_watch.core.core import Core
from hermes_watch.core.routing import CoreArg, new_router
from hermes_watch.features.actions.models import Action, Verb
from hermes_watch.features.actions.runner import ActionRunner, Target
from hermes_watch.features.cron import CRON
from hermes_watch.features.system import GATEWAY
from hermes_watch.hermes.commands import CannotRunError
from hermes_watch.hermes.home import DEFAULT_PROFILE

# Proxies and phones give up on a request that stays silent for long.
ANSWER_WITHIN_S = 15.0

_JobId = Annotated[str, Path(description="A job's `id`.")]
_JobProfile = Annotated[str | None, Query(description="Needed if several profiles have the id.")]
_STILL_RUNNING = {"model": Action, "description": "It is still under way."}


async def _from_our_own_page(request: Request) -> None:
    """A browser sends the cookie from another port too, and a proxy can hide that in Host."""
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise HTTPException(403, "Requests from other sites are not served.")


router = new_router("/api")
router.dependencies.append(Depends(_from_our_own_page))


@router.post("/cron/{job_id:path}/run", responses={202: _STILL_RUNNING})
def run_cron_job(
    core: CoreArg, response: Response, job_id: _JobId, profile: _JobProfile = None
) -> Action:
    """Runs `hermes cron run`, which does the whole job now."""
    return _act(core, response, "run", _job(core, profile, job_id))


@router.post("/cron/{job_id:path}/pause", responses={202: _STILL_RUNNING})
def pause_cron_job(
    core: CoreArg, response: Response, job_id: _JobId, profile: _JobProfile = None
) -> Action:
    """Runs `hermes cron pause`."""
    return _act(core, response, "pause", _job(core, profile, job_id))


@router.post("/cron/{job_id:path}/resume", responses={202: _STILL_RUNNING})
def resume_cron_job(
    core: CoreArg, response: Response, job_id: _JobId, profile: _JobProfile = None
) -> Action:
    """Runs `hermes cron resume`."""
    return _act(core, response, "resume", _job(core, profile, job_id))


@router.post("/gateway/restart", responses={202: _STILL_RUNNING})
def restart_gateway(
    core: CoreArg,
    response: Response,
    profile: Annotated[str | None, Query(description="`default` by default.")] = None,
) -> Action:
    """Runs `hermes gateway restart`, for the gateway that serves the profile."""
    for each in core.gather(GATEWAY, profile or DEFAULT_PROFILE).profiles:
        for owner in core.profiles(each.value.gateway.served_by or each.profile.name):
            return _act(core, response, "restart", Target(owner))
    raise HTTPException(404, "That profile's folder does not exist.")


@router.get("/actions/{action_id}")
def get_action(core: CoreArg, action_id: Annotated[str, Path(description="Its `id`.")]) -> Action:
    """How one of this server's latest actions stands."""
    if attempt := core.service(ActionRunner).find(action_id):
        return attempt.report()
    raise HTTPException(404, "This server knows no such action. It may have been restarted.")


def _job(core: Core, profile: str | None, job_id: str) -> Target:
    """Hermes would also take a job's name, so only an id that is in jobs.json is passed on."""
    found = core.gather(CRON, profile or None, whole=True)
    targets = {
        Target(each.profile, job_id, job.name)
        for each in found.profiles
        for job in each.value.jobs
        if job.id == job_id
    }
    if len(targets) > 1:
        names = ", ".join(sorted(target.profile.name for target in targets))
        raise HTTPException(422, f"profile: name one, since this id is in each of {names}.")
    if not targets:
        unread = f" But {found.problems[0].source} could not be read." if found.problems else ""
        raise HTTPException(404, f"There is no such job.{unread}")
    return targets.pop()


def _act(core: Core, response: Response, verb: Verb, target: Target) -> Action:
    if core.settings.demo:
        # Hermes would restart the user's real service, which it knows by name and not by home.
        raise HTTPException(403, "The demo's home is invented, so no command is run for it.")
    try:
        attempt = core.service(ActionRunner).start(verb, target)
    except CannotRunError as error:
        raise HTTPException(503, str(error)) from None
    attempt.is_over.wait(ANSWER_WITHIN_S)
    if (action := attempt.report()).state == "running":
        response.status_code = 202
    return action
