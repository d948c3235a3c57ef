"""Run Home Assistant's core with its MQTT integration, behind the least HTTP that a benchmark needs.

POST /set switches a light, and answers once Home Assistant shows that state, or after a second with ok false.
"""

import asyncio
import sys

from aiohttp import web
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.exceptions import HomeAssistantError
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.setup import async_setup_component

WAIT_SECONDS = 1


async def start(config_dir: str) -> core.HomeAssistant:
    hass = core.HomeAssistant(config_dir)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    for component in ("homeassistant", "mqtt"):
        if not await async_setup_component(hass, component, {}):
            sys.exit(f"{component} did not start")
    await hass.async_start()
    return hass


async def switch(hass: core.HomeAssistant, entity: str, state: str) -> dict[str, bool]:
    shown = asyncio.Event()

    def look(_: object) -> None:
        if hass.states.is_state(entity, state):
            shown.set()

    stop_looking = async_track_state_change_event(hass, entity, core.callback(look))
    accepted = False
    try:
        await hass.services.async_call("light", f"turn_{state}", {"entity_id": entity}, blocking=True)
        accepted = True
        look(None)
        await asyncio.wait_for(shown.wait(), WAIT_SECONDS)
    except (TimeoutError, HomeAssistantError):
        pass
    stop_looking()
    return {"accepted": accepted, "ok": shown.is_set()}


async def main(config_dir: str, port: int) -> None:
    hass = await start(config_dir)

    async def handle(request: web.Request) -> web.Response:
        wish = await request.json()
        return web.json_response(await switch(hass, "light." + wish["device"], "on" if wish["on"] else "off"))

    app = web.Application()
    app.router.add_post("/set", handle)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    await asyncio.Event().wait()


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
