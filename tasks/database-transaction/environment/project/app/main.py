from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from app.routes import router
from infra.sql import DatabaseError

app = FastAPI(title="Ledger")
app.include_router(router)


@app.exception_handler(DatabaseError)
def database_unavailable(request: Request, error: DatabaseError) -> JSONResponse:
    return JSONResponse({"detail": "The ledger is unavailable"}, status_code=503)
