"""Warm start, GRPO and reports, which need the `training` extra, and adapters for trainers."""
