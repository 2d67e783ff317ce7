name: hermes-watch
version: "1"
description: Records the times of turns, calls, tools and approvals for hermes-watch. No message text.
