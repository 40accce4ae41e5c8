"""What `check` finds, and its output formats."""
