"""Home Assistant's clients for Tasmota and Shelly, with MQTT carried over stdin and stdout.

Each line in is {"topic", "payload"} or {"call", "args"}. Each line out is {"topic", "payload"}
to publish, or {"knows": what the client makes of its device}.
"""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
from aiohttp import web
from aioshelly.common import ConnectionOptions
from aioshelly.rpc_device import RpcDevice
from hatasmota import discovery
from hatasmota.mqtt import ReceiveMessage, TasmotaMQTTClient


def emit(**line: object) -> None:
    print(json.dumps(line), flush=True)


class Tasmota:
    """Makes every announced entity, and keeps what each reports under its platform."""

    def __init__(self) -> None:
        self.handlers: list[tuple[str, Callable[[ReceiveMessage], Awaitable[None] | None]]] = []
        self.client = TasmotaMQTTClient(self.publish, self.subscribe, None)
        self.entities: dict[str, Any] = {}
        self.known: dict[str, dict[str, object]] = {}

    async def start(self) -> None:
        finder = discovery.TasmotaDiscovery("tasmota/discovery", self.client)
        await finder.start_discovery(self.found_device, self.found_sensors)

    async def publish(self, topic: str, payload: object, _qos: int, _retain: bool) -> None:
        emit(topic=topic, payload=str(payload))

    async def subscribe(self, _state: object, topics: dict[str, dict[str, Any]]) -> None:
        self.handlers += [(t["topic"], t["msg_callback"]) for t in topics.values()]

    async def hear(self, topic: str, payload: str) -> None:
        for wanted, handle in list(self.handlers):
            matches = wanted == topic or (wanted.endswith("#") and topic.startswith(wanted[:-1]))
            if matches and (waiting := handle(ReceiveMessage(topic, payload, 0, False))):
                await waiting

    async def found_device(self, announcement: dict[str, Any], _mac: str) -> None:
        for platform in ("switch", "light", "cover", "fan"):
            for config, _ in discovery.get_entities_for_platform(announcement, platform):
                if config:
                    await self.add(platform if platform == "fan" else f"{platform}{config.idx}", config)

    async def found_sensors(self, sensors: list[tuple[Any, object]], _mac: str) -> None:
        for config, _ in sensors:
            if config.platform == "sensor":
                await self.add(config.friendly_name, config)

    async def add(self, name: str, config: object) -> None:
        def note(state: object, attributes: dict[str, object] | None = None, **more: object) -> None:
            self.known.setdefault(name, {}).update(attributes or {}, state=state, **more)
            emit(knows=self.known)

        entity = self.entities[name] = discovery.get_entity(config, self.client)
        entity.set_on_state_callback(note)
        await entity.subscribe_topics()
        await entity.poll_status()

    async def call(self, name: str, args: list[object]) -> None:
        entity, method = name.split(".")
        await getattr(self.entities[entity], method)(*args)


class Shelly:
    """The client speaks WebSocket, whose frames are those of MQTT, so they are passed on unchanged."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.socket = web.WebSocketResponse()
        self.device: Any = None

    async def start(self) -> None:
        app = web.Application()
        app.router.add_get("/rpc", self.relay)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        options = ConnectionOptions("127.0.0.1", port=runner.addresses[0][1])
        self.device = await RpcDevice.create(aiohttp.ClientSession(), None, options)
        self.device.subscribe_updates(lambda *_: self.tell())
        await self.device.initialize()

    def tell(self) -> None:
        emit(knows={**self.device.status, "device": {"supported": self.device.firmware_supported}})

    async def relay(self, request: web.Request) -> web.WebSocketResponse:
        await self.socket.prepare(request)
        async for frame in self.socket:
            emit(topic=f"{self.prefix}/rpc", payload=frame.data if isinstance(frame.data, str) else frame.data.decode())
        return self.socket

    async def hear(self, topic: str, payload: str) -> None:
        if topic.endswith("/rpc") and topic != f"{self.prefix}/rpc" and self.socket.prepared:
            await self.socket.send_str(payload)

    async def call(self, name: str, args: list[object]) -> None:
        await getattr(self.device, name)(*args)


async def main() -> None:
    client = Tasmota() if sys.argv[1] == "tasmota" else Shelly(sys.argv[2])
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(client.start())
        while text := await asyncio.to_thread(sys.stdin.readline):
            line = json.loads(text)
            if "call" in line:
                tasks.create_task(client.call(line["call"], line["args"]))
            else:
                await client.hear(line["topic"], line["payload"])


asyncio.run(main())
