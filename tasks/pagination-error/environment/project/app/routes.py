from typing import Annotated

from fastapi import APIRouter, Query

from app import catalogue
from app.models import ProductPage

router = APIRouter()


@router.get("/products")
def list_products(
    category: str | None = None,
    page: Annotated[int, Query(ge=1)] = 1,
    page_size: Annotated[int, Query(ge=1, le=100)] = 20,
) -> ProductPage:
    return catalogue.search(category, page, page_size)
