from app.schemas import NewOrder, Order

_orders: list[Order] = []


def place(new_order: NewOrder) -> Order:
    order = Order(id=len(_orders) + 1, **new_order.model_dump())
    _orders.append(order)
    return order


def placed() -> list[Order]:
    return list(_orders)
