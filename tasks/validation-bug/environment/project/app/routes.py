from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from app.lockers import lockers_within
from app.pricing import price_cents

router = APIRouter()


class Quote(BaseModel):
    price_cents: int


@router.get("/quote")
def quote(weight_kg: float, distance_km: int, insured_value: float = 0) -> Quote:
    if weight_kg > 70:
        raise HTTPException(400, "Too heavy")
    return Quote(price_cents=price_cents(weight_kg, distance_km, insured_value))


@router.get("/lockers")
def lockers(radius_km: float = 5) -> list[str]:
    return lockers_within(radius_km)
