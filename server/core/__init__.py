"""The episode, its options, and the registry of task families."""
