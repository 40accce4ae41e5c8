"""The environment as other frameworks load it. A module imports its own framework alone."""
