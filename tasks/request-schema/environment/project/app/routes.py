from fastapi import APIRouter

from app import orders
from app.schemas import NewOrder, Order

router = APIRouter(prefix="/orders")


@router.post("", status_code=201)
def place_order(new_order: NewOrder) -> Order:
    return orders.place(new_order)


@router.get("")
def list_orders() -> list[Order]:
    return orders.placed()
