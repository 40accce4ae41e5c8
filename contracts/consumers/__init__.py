"""What consumers send and read, and whether that works against an API."""
