"""Run Home Assistant's core with its MQTT integration and nothing else.

Each line of input is a service call, and each line of output a change of state.
"""

import asyncio
import json
import sys

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.setup import async_setup_component


def print_state(event: core.Event[core.EventStateChangedData]) -> None:
    state = event.data["new_state"]
    if state is not None:
        print("STATE", state.entity_id, state.state, state.attributes.get("brightness"), flush=True)


async def main(config_dir: str) -> None:
    hass = core.HomeAssistant(config_dir)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    hass.bus.async_listen("state_changed", core.callback(print_state))
    for component in ("homeassistant", "mqtt"):
        if not await async_setup_component(hass, component, {}):
            sys.exit(f"{component} did not start")
    await hass.async_start()
    while line := await asyncio.to_thread(sys.stdin.readline):
        service, data = line.split(" ", 1)
        domain, name = service.split(".")
        await hass.services.async_call(domain, name, json.loads(data), blocking=True)


asyncio.run(main(sys.argv[1]))
