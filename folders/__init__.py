"""A code task as a folder on disk, for a person or for a coding agent with a shell."""
