"""Finds the actions that mend a finding. They follow from its command, so the two always agree."""

import shlex

from hermes_watch.features.actions.models import ActionOffer, Verb
from hermes_watch.hermes.home import DEFAULT_PROFILE


def offers_for(command: str | None) -> list[ActionOffer]:
    try:
        words = shlex.split(command or "")
    except ValueError:
        # Masking has taken a quotation mark along with a secret.
        return []
    profile = DEFAULT_PROFILE
    if words[:2] == ["hermes", "-p"]:
        profile, words = words[2], [words[0], *words[3:]]
    match words:
        case ["hermes", "cron", "run", *_, job_id]:
            # Pausing is the remedy for a job whose cause cannot be mended from a phone.
            verbs: list[Verb] = ["run", "pause"]
            return [ActionOffer(verb=verb, profile=profile, job_id=job_id) for verb in verbs]
        case ["hermes", "gateway", "start" | "restart"]:
            return [ActionOffer(verb="restart", profile=profile, job_id=None)]
    return []
