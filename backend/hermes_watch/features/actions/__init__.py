"""Runs, pauses and resumes a job, and restarts a gateway, by fixed `hermes` commands.

It is not in the list of features. The app adds it only under --allow-actions.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.actions import routes
from hermes_watch.features.actions.models import ActionOffer
from hermes_watch.features.actions.offers import offers_for
from hermes_watch.features.actions.runner import FOLLOW_ACTIONS

__all__ = ["FEATURE", "ActionOffer", "offers_for"]

FEATURE = Feature("actions", routers=[routes.router], jobs=[FOLLOW_ACTIONS])
