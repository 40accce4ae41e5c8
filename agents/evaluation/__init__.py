"""Play many episodes, and keep their transcripts and scores."""
