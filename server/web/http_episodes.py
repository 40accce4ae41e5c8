"""Which stored episode an HTTP request means, and keeping what the request did to it."""

import asyncio
import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from weakref import WeakValueDictionary

from ...actions import quote
from ...contracts.model import Json
from .. import referee
from ..environment import ValidatorEnvironment
from . import calls, tool_calls
from .calls import Played, Reply
from .clients import Client
from .logs import EpisodeLog
from .refusals import Refusal
from .stores.store import Store, Stored
from .tool_calls import ToolResult

# A step budget bounds an episode long before this, unless a subclass answers without stepping.
_MAX_REQUESTS = 10_000
# An agent's MCP address holds the episode's id, so the id must not lead to a seed that a trainer
# keeps secret. A smaller seed is no secret: resetting with one after another would find it.
_SECRET_SEEDS_FROM = 2**32


class HttpEpisodes:
    """In a worker, the requests of one episode wait their turn. Between workers the store decides:
    a request that loses a race is played again on top of the winner.
    """

    def __init__(self, store: Store, log: EpisodeLog) -> None:
        self._store = store
        self._log = log
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def reset(self, options: Mapping[str, Json], client: Client) -> Reply:
        environment = self._store.new_environment()
        played = await calls.reset(environment, options)
        if played.after.options.seed >= _SECRET_SEEDS_FROM:
            setup = replace(played.after.setup, hides_seed=True)
            environment.episode = replace(played.after, setup=setup)
            played = played._replace(after=environment.episode)
        episode_id, earlier = played.after.options.episode_id, None
        async with self._turn(episode_id):
            while not await self._add(environment, played, client, None, earlier):
                earlier = await self._replaceable(episode_id)
        return played.reply

    async def state(self, episode_id: str | None, client: Client) -> bytes:
        return calls.encode_state((await self._read(episode_id, client)).environment)

    async def shown(self, episode_id: str | None, client: Client) -> Reply:
        return (await self._read(episode_id, client)).shown

    async def forget(self, client: Client) -> None:
        await self._store.forget(client.key)

    async def step(
        self,
        episode_id: str | None,
        client: Client,
        action: Mapping[str, Json],
        request_id: str | None,
    ) -> Reply:
        if episode_id is None and await self._starts_episode(client, action):
            return await self._step_unstarted(client, action, request_id)
        episode_id, owner = await self._meant(episode_id, client)
        async with self._turn(episode_id):
            while True:
                stored = await self._load(episode_id, owner)
                if reply := await self._try_step(stored, action, request_id):
                    return reply

    async def call_tool(
        self,
        episode_id: str | None,
        client: Client,
        name: Json,
        arguments: Json,
        request_id: str | None,
    ) -> ToolResult:
        """Unlike `step`, it never starts an episode."""
        episode_id, owner = await self._meant(episode_id, client)
        async with self._turn(episode_id):
            while True:
                stored = await self._load(episode_id, owner)
                before = stored.shown_before.get(request_id or "", stored.shown)
                call = tool_calls.read_call(before, name, arguments)
                if isinstance(call, ToolResult):
                    self._store.release(stored)
                    return call
                if reply := await self._try_step(stored, call, request_id):
                    return tool_calls.result_of_step(before, reply)

    async def _read(self, episode_id: str | None, client: Client) -> Stored:
        stored = await self._load(*await self._meant(episode_id, client))
        self._store.release(stored)
        return stored

    async def _starts_episode(self, client: Client, action: Mapping[str, Json]) -> bool:
        """In a session, as on any WebSocket, an action starts an episode only if there is none."""
        if client.is_session and await self._store.latest(client.key):
            return False
        return referee.task_started_by(action) is not None

    async def _try_step(
        self, stored: Stored, action: Mapping[str, Json], request_id: str | None
    ) -> Reply | None:
        if request_id in stored.replies:
            self._store.release(stored)
            return stored.replies[str(request_id)]
        if stored.steps >= _MAX_REQUESTS:
            raise Refusal("TOO_LARGE", f"An episode takes at most {_MAX_REQUESTS} requests.")
        played = await calls.step(stored.environment, action)
        if stored.done and played.before and played.before.done and played.after.done:
            self._store.release(stored)
            return played.reply
        stored.count(played.reply, request_id)
        if not await self._store.append(stored, played, request_id):
            return None
        self._log.record(played)
        return played.reply

    async def _step_unstarted(
        self, client: Client, action: Mapping[str, Json], request_id: str | None
    ) -> Reply:
        """Nothing is kept before the verdict, so that a refused diff leaves no episode behind."""
        if request_id is None:
            episode_id = secrets.token_hex(16)
        else:
            # A retry knows no id either, so the id is made from all that the two requests share.
            shared = json.dumps([client.key, request_id, action], sort_keys=True)
            episode_id = hashlib.sha256(shared.encode()).hexdigest()[:32]
        async with self._turn(episode_id):
            while not (stored := await self._store.load(episode_id)):
                environment = self._store.new_environment()
                played = await calls.first_step(environment, action, episode_id)
                if await self._add(environment, played, client, request_id, None):
                    return played.reply
                if played.after.options.episode_id != episode_id:  # A subclass chose the id.
                    earlier = await self._replaceable(played.after.options.episode_id)
                    if await self._add(environment, played, client, request_id, earlier):
                        return played.reply
            self._store.release(stored)
            if request_id not in stored.replies:  # Someone has reset that id since.
                raise Refusal("EPISODE_IN_USE", "Send the action with another request_id.")
            return stored.replies[str(request_id)]

    async def _add(
        self,
        environment: ValidatorEnvironment,
        first: Played,
        client: Client,
        request_id: str | None,
        replacing: Stored | None,
    ) -> bool:
        options = first.after.options
        drew_id = "episode_id" not in options.model_fields_set
        stored = Stored(options.episode_id, environment, client.keys, first.reply, drew_id)
        if first.action is not None:
            stored.count(first.reply, request_id)
        if added := await self._store.add(stored, first, request_id, replacing):
            self._log.record(first)
        return added

    async def _replaceable(self, episode_id: str) -> Stored | None:
        """The episode that has the id now. Raises a `Refusal` if that would lose someone's work."""
        earlier = await self._store.load(episode_id)
        if earlier and earlier.drew_id:
            # Or an agent could put an easier episode, or a second try, in the place of its own.
            self._store.release(earlier)
            raise Refusal(
                "EPISODE_IN_USE",
                f"The server chose the id {quote(episode_id)}, and gives it to no other episode. "
                "Choose another episode_id, or leave that out.",
            )
        if earlier and earlier.steps and not earlier.done:
            self._store.release(earlier)
            raise Refusal(
                "EPISODE_IN_USE",
                f"The episode {quote(episode_id)} has steps and is not finished. End it with "
                "DONE, choose another episode_id, or leave that out.",
            )
        return earlier

    async def _meant(self, episode_id: str | None, client: Client) -> tuple[str, Client | None]:
        """The episode's id and, if the request named none, the client who must have begun it."""
        if episode_id is not None:
            return episode_id, None
        if (latest := await self._store.latest(client.key)) is None:
            raise _no_episode_for(client)
        return latest, client

    async def _load(self, episode_id: str, owner: Client | None) -> Stored:
        if not (stored := await self._store.load(episode_id)):
            raise _no_episode(quote(episode_id))
        if owner and owner.key not in stored.clients:  # Another client has reused the id.
            self._store.release(stored)
            raise _no_episode_for(owner)
        return stored

    def _turn(self, episode_id: str) -> asyncio.Lock:
        return self._turns.setdefault(episode_id, asyncio.Lock())


def _no_episode_for(client: Client) -> Refusal:
    if not client.is_session:
        return _no_episode("for this client")
    message = "That session has no episode, or it has expired. Reset it on /ws?session_id=ID."
    return Refusal("NO_EPISODE", message)


def _no_episode(which: str) -> Refusal:
    message = f"There is no episode {which}, or it has expired. POST /reset to start one."
    return Refusal("NO_EPISODE", message)
