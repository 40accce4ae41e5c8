"""Write a drawn company out as the files of a repository."""
