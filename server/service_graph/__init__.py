"""Producers, consumers and incidents: the scenarios of the tracing and fix phases."""
