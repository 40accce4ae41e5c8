"""Draw a company of services and a change to it, and write both out as a repository."""
