def page_of(rows: list, page: int, page_size: int) -> list:
    start = page * page_size
    return rows[start : start + page_size]


def page_count(total: int, page_size: int) -> int:
    return total // page_size + 1
