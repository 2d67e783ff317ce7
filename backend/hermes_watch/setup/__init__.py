"""Works out what `hermes-watch setup` changes, as steps that are shown before they are taken."""
