"""The platform that every service runs on. Service teams cannot change it."""
