"""A team's runbooks: read from a folder, checked, and expanded into the writes of other targets."""
