"""Whatever chooses actions: language models, and policies that do no reasoning."""
