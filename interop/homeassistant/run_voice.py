"""Run Home Assistant's core, let it find a Wyoming service by mDNS, and speak to that through an Assist pipeline.

Each line of input is a sentence as JSON, and each line of output that begins with REPLY is what the satellite would say.
"""

import asyncio
import json
import sys
from dataclasses import dataclass

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.helpers import chat_session, entity_registry
from homeassistant.setup import async_setup_component
from zeroconf import ServiceStateChange
from zeroconf.asyncio import AsyncServiceBrowser, AsyncZeroconf

SERVICE = "_wyoming._tcp.local."


@dataclass
class Sentence:
    text: str
    language: str
    satellite: str
    conversation: str


async def start(config_dir: str) -> core.HomeAssistant:
    config = {"http": {"server_host": ["127.0.0.1"]}}
    hass = core.HomeAssistant(config_dir)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    for component in ("homeassistant", "http", "conversation", "assist_pipeline"):
        if not await async_setup_component(hass, component, config):
            sys.exit(f"{component} did not start")
    await hass.async_start()
    return hass


async def discover(hass: core.HomeAssistant) -> str:
    """Add the service as an owner would, and return its agent. Home Assistant's own browser leaves loopback out."""
    from homeassistant.components.zeroconf.discovery import info_from_service

    names: asyncio.Queue[str] = asyncio.Queue()

    def found(name: str, state_change: ServiceStateChange, **_: object) -> None:
        if state_change is ServiceStateChange.Added:
            names.put_nowait(name)

    async with AsyncZeroconf(interfaces=["127.0.0.1"]) as mdns, AsyncServiceBrowser(mdns.zeroconf, SERVICE, handlers=[found]):
        service = await mdns.async_get_service_info(SERVICE, await names.get(), timeout=20_000)
    flows = hass.config_entries.flow
    form = await flows.async_init("wyoming", context={"source": "zeroconf"}, data=info_from_service(service))
    entry = (await flows.async_configure(form["flow_id"], {}))["result"]
    await hass.async_block_till_done()
    (agent,) = entity_registry.async_entries_for_config_entry(entity_registry.async_get(hass), entry.entry_id)
    print("FOUND", entry.title, flush=True)
    return str(agent.entity_id)


async def speak(hass: core.HomeAssistant, agent: str, sentence: Sentence) -> None:
    from homeassistant.components.assist_pipeline import pipeline

    def print_reply(event: pipeline.PipelineEvent) -> None:
        if event.type == "error":
            sys.exit(f"the pipeline failed: {event.data}")
        if event.type == "intent-end":
            output = event.data["intent_output"]
            reply = {
                "type": output["response"]["response_type"],
                "speech": output["response"]["speech"]["plain"]["speech"],
                "listens": output["continue_conversation"],
            }
            print("REPLY", json.dumps(reply), flush=True)

    no_audio = dict.fromkeys(("stt_engine", "stt_language", "tts_engine", "tts_language", "tts_voice", "wake_word_entity", "wake_word_id"))
    assistant = pipeline.Pipeline(
        name="Readback", language=sentence.language, conversation_language=sentence.language, conversation_engine=agent, **no_audio
    )
    stage = pipeline.PipelineStage.INTENT
    run = pipeline.PipelineRun(hass, context=core.Context(), pipeline=assistant, start_stage=stage, end_stage=stage, event_callback=print_reply)
    with chat_session.async_get_chat_session(hass, sentence.conversation, context=run.context) as session:
        request = pipeline.PipelineInput(run=run, session=session, intent_input=sentence.text, satellite_id=sentence.satellite or None)
        await request.validate()
        await request.execute()


async def main(config_dir: str) -> None:
    hass = await start(config_dir)
    agent = await discover(hass)
    while line := await asyncio.to_thread(sys.stdin.readline):
        await speak(hass, agent, Sentence(**json.loads(line)))


asyncio.run(main(sys.argv[1]))
