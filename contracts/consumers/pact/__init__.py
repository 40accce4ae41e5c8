"""Pact files, versions 2 to 4: reading them, and holding their expectations to a document."""
