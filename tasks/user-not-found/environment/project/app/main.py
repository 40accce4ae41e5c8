from fastapi import FastAPI

from app.errors import UserError, directory_down, user_error
from app.routes import router
from infra.link import ServiceError

app = FastAPI(title="Profiles")
app.include_router(router)
app.add_exception_handler(UserError, user_error)
app.add_exception_handler(ServiceError, directory_down)
