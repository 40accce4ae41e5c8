"""The environment and the server that hosts it."""
