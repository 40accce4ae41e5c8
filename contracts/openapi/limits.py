"""How much one file may hold."""

MAX_DEPTH = 200
MAX_VALUES = 2_000_000  # in a YAML file, with its aliases expanded
