"""Clients that the platform team maintains. Not part of this service."""
