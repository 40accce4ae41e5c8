from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from app import products

router = APIRouter(prefix="/products")


class Price(BaseModel):
    price_cents: int = Field(ge=0)


class Details(Price):
    name: str


@router.get("/{product_id}")
def read_product(product_id: int) -> dict:
    product = products.fetch(product_id)
    if product is None:
        raise HTTPException(404, "Product not found")
    return product


@router.put("/{product_id}", status_code=204)
def replace_product(product_id: int, details: Details) -> None:
    if not products.replace(product_id, details.name, details.price_cents):
        raise HTTPException(404, "Product not found")


@router.patch("/{product_id}/price", status_code=204)
def reprice_product(product_id: int, price: Price) -> None:
    if not products.reprice(product_id, price.price_cents):
        raise HTTPException(404, "Product not found")
