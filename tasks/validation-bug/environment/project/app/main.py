from fastapi import FastAPI

from app.routes import router

app = FastAPI(title="Parcel quotes")
app.include_router(router)
