from dataclasses import dataclass, field


@dataclass
class Site:
    maintenance: bool = False
    message: str = "All systems operational"
    audit_log: list[str] = field(default_factory=list)


site = Site()
