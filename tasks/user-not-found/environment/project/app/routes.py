from fastapi import APIRouter

from app.models import Preferences, Profile
from app.users import load_user
from infra import directory

router = APIRouter(prefix="/users")


@router.get("/{user_id}")
def read_profile(user_id: int) -> Profile:
    return Profile(**load_user(user_id))


@router.get("/{user_id}/preferences")
def read_preferences(user_id: int) -> Preferences:
    record = directory.find_user(user_id)
    return Preferences(**record["preferences"])
