"""Puts PyPI's aiohomekit behind one JSON command and answer per line. The Go test judges."""

import asyncio
import json
import sys
from typing import Any

from aiohomekit.characteristic_cache import CharacteristicCacheMemory
from aiohomekit.controller.ip.controller import IpController
from aiohomekit.exceptions import HomeKitException
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

Json = dict[str, Any]


def say(message: Json) -> None:
    print(json.dumps(message), flush=True)


def listed(values: dict[tuple[int, int], Json]) -> list[Json]:
    return [{"aid": aid, "iid": iid, **rest} for (aid, iid), rest in values.items()]


async def carry_out(controller: Any, command: Json) -> Json:
    if command["do"] == "pair":
        found = await controller.async_find(command["id"], 45)
        finish = await found.async_start_pairing("bridge")
        paired = await finish(command["pin"])
        paired.dispatcher_connect(lambda event: say({"events": listed(event)}))
        return {}
    pairing = controller.pairings["bridge"]
    values = command.get("values", [])
    ids = [(v["aid"], v["iid"]) for v in values]
    if command["do"] == "list":
        return {"accessories": await pairing.list_accessories_and_characteristics()}
    if command["do"] == "unpair":
        await pairing.remove_pairing(pairing.pairing_data["iOSPairingId"])
        return {}
    if command["do"] == "read":
        result = await pairing.get_characteristics(ids)
    elif command["do"] == "write":
        result = await pairing.put_characteristics([(v["aid"], v["iid"], v["value"]) for v in values])
    else:
        result = await pairing.subscribe(ids)
    return {"characteristics": listed(result or {})}


async def main() -> None:
    zeroconf = AsyncZeroconf()
    AsyncServiceBrowser(zeroconf.zeroconf, ["_hap._tcp.local."], handlers=[lambda **_: None])
    await zeroconf.zeroconf.async_wait_for_start()
    await asyncio.sleep(0)  # the browser registers itself on the next turn
    controller = IpController(char_cache=CharacteristicCacheMemory(), zeroconf_instance=zeroconf)
    await controller.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        try:
            say(await carry_out(controller, json.loads(line)))
        except HomeKitException as error:
            say({"error": repr(error)})


asyncio.run(main())
