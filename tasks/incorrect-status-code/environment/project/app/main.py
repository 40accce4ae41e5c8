from fastapi import FastAPI

from app.routes import router

app = FastAPI(title="Inventory")
app.include_router(router)
