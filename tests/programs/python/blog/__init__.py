"""A Django service with its own connection pool."""
