from fastapi import FastAPI

from app import admin
from app.state import site

app = FastAPI(title="Status page")
app.include_router(admin.router)


@app.get("/status")
def read_status() -> dict:
    return {"maintenance": site.maintenance, "message": site.message}
