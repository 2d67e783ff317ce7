"""Why the bill changed, and what to change to cut it.

`changes` links each cause to the timeline. For savings, `spending` gathers what a profile did,
`lighter_prompts`, `fewer_tools` and `cheaper_calls` propose, and `ranking` removes the overlap.
"""

from hermes_watch.core.feature import Feature
from hermes_watch.features.bill import routes

__all__ = ["FEATURE"]

FEATURE = Feature("bill", routers=[routes.router])
