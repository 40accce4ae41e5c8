"""Try a running server with the installed package: `python try_server.py URL`.

It fetches the page and all that the page loads, and has the oracle play an episode of each family
through the client. It needs no checkout, so it can be piped into a container.
"""

import re
import sys

import httpx

from api_contract_validator import ValidatorEnv
from api_contract_validator.agents.oracle import oracle

TASKS = ("validate_cross_field_constraints", "multi_service_cascade_fix", "database-transaction")
LINKS = re.compile(r'(?:href|src)="(static/[^"]+)"|from "(\./[^"]+)"')


def fetch_page(url):
    waiting, fetched = {httpx.URL(f"{url}/")}, set()
    while waiting:
        address = waiting.pop()
        text = httpx.get(address).raise_for_status().text
        fetched.add(address)
        waiting |= {address.join("".join(link)) for link in LINKS.findall(text)} - fetched
    if not any(address.path.endswith("/graph.js") for address in fetched):
        sys.exit(f"{url}/ is not the playground")
    print(f"page: {len(fetched)} files")


def play(env, task):
    result = env.reset(task_name=task, seed=5)
    while not result.done:
        result = env.step(oracle(result.observation.model_dump()))
    seen = result.observation
    if not seen.perfect or seen.test_results.get("confined") is False:
        sys.exit(f"{task}: {seen.feedback} {seen.test_results}")
    print(f"{task}: perfect")


if __name__ == "__main__":
    url = sys.argv[1].rstrip("/")
    fetch_page(url)
    with ValidatorEnv(base_url=url).sync() as env:
        for task in TASKS:
            play(env, task)
