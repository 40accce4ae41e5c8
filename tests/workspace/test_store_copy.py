"""An edited service reads from a copy of its store, and sees what the judge's own would show."""

import asyncio
import contextlib
import json
import socket
import threading

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from api_contract_validator.sandbox.channel import Channel
from api_contract_validator.workspace.running.remote_replica import RemoteReplica
from api_contract_validator.workspace.running.service_process import WorkLoop
from api_contract_validator.workspace.running.stores import READS, read, write

KEYS = st.sampled_from(["a", "ab", "b"])
PUT = st.fixed_dictionaries({"key": KEYS, "body": st.sampled_from("12"), "version": st.just(0)})
ON_STORE = st.one_of(
    st.tuples(st.just("put"), PUT),
    st.tuples(st.sampled_from(["get", "delete"]), st.fixed_dictionaries({"key": KEYS})),
    st.tuples(st.just("scan"), st.fixed_dictionaries({"prefix": st.sampled_from(["", "a"])})),
)


def calls(scripts):
    """The callee runs a script on the same store: in the caller's replica, or in another."""
    fixed = {"method": st.just(""), "path": st.just(""), "version": st.just(0)}
    varied = {"service": st.sampled_from(["same", "other"]), "body": scripts.map(json.dumps)}
    return st.tuples(st.just("call"), st.fixed_dictionaries(fixed | varied))


SCRIPTS = st.recursive(
    st.lists(ON_STORE, max_size=4), lambda inner: st.lists(ON_STORE | calls(inner), max_size=4)
)


class Scripted:
    """Carries out the operations in the request's body, and answers with their results."""

    async def handle(self, work, link):
        results = [await link(*step) for step in json.loads(work["body"])]
        return {"status": 200, "body": json.dumps(results), "version": 0, "error": None}


def run_directly(script, store):
    def operate(operation, arguments):
        if operation == "call":
            return run_directly(json.loads(arguments["body"]), store)
        return (read if operation in READS else write)(store, operation, arguments)

    return json.dumps([operate(*step) for step in script])


@pytest.fixture
def replica():
    judges_end, services_end = socket.socketpair()

    def serve():
        with services_end, contextlib.suppress(OSError):
            channel = Channel(services_end, reads_ahead=True)
            channel.send(topics=[], error=None)
            asyncio.run(WorkLoop(channel, Scripted()).serve())

    thread = threading.Thread(target=serve)
    thread.start()
    with judges_end:
        replica = RemoteReplica(judges_end.dup().detach(), None, "")
        yield replica
        judges_end.shutdown(socket.SHUT_RDWR)
    thread.join()


def put(body):
    return "put", {"key": "a", "body": body, "version": 0}


def call(service, *script):
    fixed = {"method": "", "path": "", "version": 0}
    return "call", {"service": service, "body": json.dumps(script), **fixed}


GET = "get", {"key": "a"}


# One process serves every example, as it does every trial of a grade.
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), SCRIPTS), max_size=4))
@example([(0, [put("1"), GET, call("other", put("2")), GET, call("same", GET, put("1")), GET])])
@example([(0, [put("1")]), (1, [GET, put("2")]), (0, [GET, ("delete", {"key": "a"}), GET])])
def test_reads_follow_own_writes_calls_back_other_replicas_and_other_runs(replica, requests):
    def run_remotely(script, store):
        def operate(operation, arguments):
            if operation != "call":
                assert operation not in READS
                return write(store, operation, arguments)
            run = run_remotely if arguments["service"] == "same" else run_directly
            return run(json.loads(arguments["body"]), store)

        return replica.handle({"body": json.dumps(script)}, operate, store)["body"]

    stores, expected = [{}, {}], [{}, {}]
    for run, script in requests:
        assert run_remotely(script, stores[run]) == run_directly(script, expected[run])
    assert stores == expected
