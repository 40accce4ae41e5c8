"""Generated repositories of services: building them, and running them."""
