"""Amending a revision until `check` passes it, and writing the result as a document or Overlay."""
