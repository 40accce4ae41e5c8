"""`check` as a gate: its commands, what fails it, and what a team has accepted."""
