DISTANCES_KM = {"Depot": 0.2, "Central Station": 3.1, "Harbour": 8.4, "Airport": 27.0}


def lockers_within(radius_km: float) -> list[str]:
    return [name for name, distance in DISTANCES_KM.items() if distance <= radius_km]
