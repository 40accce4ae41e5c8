from fastapi import FastAPI

from app.routes import router

app = FastAPI(title="Products")
app.include_router(router)
