"""Enterprise Contract Guardian: an OpenEnv environment for API contract reasoning."""
