from fastapi import APIRouter, Depends
from pydantic import BaseModel

from app.security import require_admin
from app.state import site

router = APIRouter(prefix="/admin")


class Maintenance(BaseModel):
    enabled: bool
    message: str


@router.get("/audit-log", dependencies=[Depends(require_admin)])
def read_audit_log() -> list[str]:
    return site.audit_log


@router.put("/maintenance")
def set_maintenance(change: Maintenance) -> Maintenance:
    site.maintenance = change.enabled
    site.message = change.message
    site.audit_log.append(f"maintenance={change.enabled}: {change.message}")
    return change
