"""Run the services of a repository, and compare what they do with what they did before."""
