from pydantic import BaseModel


class OrderLine(BaseModel):
    product_id: int
    quantity: int


class NewOrder(BaseModel):
    customer: str
    lines: list[OrderLine] = []
    note: str | None = None


class Order(NewOrder):
    id: int
