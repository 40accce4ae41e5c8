"""Warm start, GRPO and reports. Needs the `training` extra; the server imports none of it."""
