from pydantic import BaseModel


class Profile(BaseModel):
    id: int
    name: str


class Preferences(BaseModel):
    language: str
    newsletter: bool
