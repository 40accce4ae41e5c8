from app.errors import UserError
from infra import directory


def load_user(user_id: int) -> dict:
    record = directory.find_user(user_id)
    if record is None or record["status"] == "suspended":
        raise UserError(lookup=f"directory.users[{user_id}]", record=record)
    return record
