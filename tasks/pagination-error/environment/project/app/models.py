from pydantic import BaseModel


class Product(BaseModel):
    id: int
    name: str
    category: str


class ProductPage(BaseModel):
    items: list[Product]
    page: int
    pages: int
    total: int
