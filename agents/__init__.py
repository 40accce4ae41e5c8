"""Players: the prompt, the reply parser, policies and the episode runner."""
