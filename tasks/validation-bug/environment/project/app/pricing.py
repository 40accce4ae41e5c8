BASE_CENTS = 450
CENTS_PER_KG = 80
CENTS_PER_KM = 2


def price_cents(weight_kg: float, distance_km: int, insured_value: float) -> int:
    # Insurance costs 1% of the value: one cent for each euro.
    return BASE_CENTS + round(weight_kg * CENTS_PER_KG + distance_km * CENTS_PER_KM + insured_value)
