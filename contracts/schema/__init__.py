"""JSON Schema: dialects, validation, examples and patterns."""
