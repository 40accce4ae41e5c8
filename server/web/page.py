from fastapi import FastAPI


def install(app: FastAPI) -> None:
    """Add `/` and the playground's routes."""
