from fastapi import FastAPI

from app.routes import router

app = FastAPI(title="Shop catalogue")
app.include_router(router)
