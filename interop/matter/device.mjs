// One matter.js node with an endpoint for each kind. It prints a line that begins with TRUTH for whatever
// it does, and takes the words jam, free, press and wet on its input.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Logger, LogLevel, ServerNode } from "@matter/main";
import { BridgedDeviceBasicInformationServer } from "@matter/main/behaviors/bridged-device-basic-information";
import { ColorControlServer } from "@matter/main/behaviors/color-control";
import { DoorLockServer } from "@matter/main/behaviors/door-lock";
import { OnOffServer } from "@matter/main/behaviors/on-off";
import { SwitchServer } from "@matter/main/behaviors/switch";
import { ThermostatServer } from "@matter/main/behaviors/thermostat";
import { ValveConfigurationAndControlServer } from "@matter/main/behaviors/valve-configuration-and-control";
import { WindowCoveringServer } from "@matter/main/behaviors/window-covering";
import { DoorLockDevice } from "@matter/main/devices/door-lock";
import { ExtendedColorLightDevice } from "@matter/main/devices/extended-color-light";
import { FanDevice } from "@matter/main/devices/fan";
import { GenericSwitchDevice } from "@matter/main/devices/generic-switch";
import { OnOffPlugInUnitDevice } from "@matter/main/devices/on-off-plug-in-unit";
import { TemperatureSensorDevice } from "@matter/main/devices/temperature-sensor";
import { ThermostatDevice } from "@matter/main/devices/thermostat";
import { WaterLeakDetectorDevice } from "@matter/main/devices/water-leak-detector";
import { WaterValveDevice } from "@matter/main/devices/water-valve";
import { WindowCoveringDevice } from "@matter/main/devices/window-covering";
import { AggregatorEndpoint } from "@matter/main/endpoints/aggregator";
import { TestCert_PAA_FFF1_Cert, TestCert_PAA_NoVID_Cert } from "@matter/protocol";

Logger.level = LogLevel.ERROR;

// The server must trust the public test roots, under which matter.js attests.
for (const [name, der] of Object.entries({ TestCert_PAA_FFF1_Cert, TestCert_PAA_NoVID_Cert })) {
  writeFileSync(`${process.argv[2]}/${name}.der`, /** @type {Uint8Array} */ (der));
}

let jammed = false;

// It listens to $Changing, since a read can overtake $Changed.
/** @param {string} what @returns {(value: unknown) => void} */
const truth = (what) => (value) => console.log("TRUTH", what, value);

class Plug extends OnOffServer.with("Lighting") {
  on() {
    return jammed ? undefined : super.on();
  }
}

// matter.js has the valve's cluster without its behaviour.
const shut = { currentState: 0, targetState: null, openDuration: null, remainingDuration: null };
/** @type {ReturnType<typeof setInterval> | undefined} */
let countdown;

class Valve extends ValveConfigurationAndControlServer {
  /** @param {{openDuration?: number | null}} request */
  open({ openDuration = null }) {
    if (jammed) return;
    Object.assign(this.state, { currentState: 1, openDuration, remainingDuration: openDuration });
    clearInterval(countdown);
    if (openDuration === null) return;
    const endpoint = this.endpoint;
    let left = openDuration;
    countdown = setInterval(() => {
      left -= 1;
      if (left === 0) clearInterval(countdown);
      endpoint.setStateOf(Valve, left > 0 ? { remainingDuration: left } : shut);
    }, 1000);
  }

  close() {
    clearInterval(countdown);
    Object.assign(this.state, shut);
  }
}

class Lock extends DoorLockServer {
  lockDoor() {
    this.state.lockState = jammed ? 0 : 1;
  }
}

const node = await ServerNode.create({
  id: "device",
  network: { port: 5540 },
  commissioning: { passcode: 20202021, discriminator: 3840 },
  basicInformation: { nodeLabel: "Bench" },
});

const plug = await node.add(OnOffPlugInUnitDevice.with(Plug), { id: "plug", number: 1 });
plug.events.onOff.onOff$Changing.on(truth("plug"));

const lamp = await node.add(ExtendedColorLightDevice.with(ColorControlServer.with("Xy", "ColorTemperature")), {
  id: "lamp",
  number: 2,
  levelControl: { currentLevel: 254 },
  colorControl: {
    colorMode: 2,
    enhancedColorMode: 2,
    colorTemperatureMireds: 250,
    colorTempPhysicalMinMireds: 153,
    colorTempPhysicalMaxMireds: 454,
    coupleColorTempToLevelMinMireds: 153,
    startUpColorTemperatureMireds: null,
  },
});
lamp.events.onOff.onOff$Changing.on(truth("lamp"));
lamp.events.levelControl.currentLevel$Changing.on(truth("level"));
lamp.events.colorControl.currentX$Changing.on((/** @type {number} */ x) => truth("x")((x / 65536).toFixed(2)));
lamp.events.colorControl.colorTemperatureMireds$Changing.on(truth("mireds"));

const tap = await node.add(WaterValveDevice.with(Valve), {
  id: "tap",
  number: 3,
  valveConfigurationAndControl: { ...shut, defaultOpenDuration: null },
});
tap.events.valveConfigurationAndControl.currentState$Changing.on(truth("tap"));

const door = await node.add(DoorLockDevice.with(Lock), {
  id: "door",
  number: 4,
  doorLock: { lockState: 1, lockType: 0, actuatorEnabled: true, operatingMode: 0 },
});
door.events.doorLock.lockState$Changing.on(truth("bolt"));

const Slats = WindowCoveringServer.with("Lift", "PositionAwareLift", "Tilt", "PositionAwareTilt");
const blind = await node.add(WindowCoveringDevice.with(Slats), {
  id: "blind",
  number: 5,
  windowCovering: { type: 8, endProductType: 12, currentPositionLiftPercent100ths: 10000, currentPositionTiltPercent100ths: 10000 },
});
blind.events.windowCovering.currentPositionLiftPercent100ths$Changing.on(truth("lowered"));
blind.events.windowCovering.currentPositionTiltPercent100ths$Changing.on(truth("turned"));

const fan = await node.add(FanDevice, {
  id: "fan",
  number: 6,
  fanControl: { fanMode: 0, fanModeSequence: 0, percentSetting: 0, percentCurrent: 0 },
});
fan.events.fanControl.percentSetting$Changed.on((/** @type {number | null} */ setting) => {
  setImmediate(() => fan.set({ fanControl: { percentCurrent: setting ?? 0, fanMode: setting ? 3 : 0 } }));
});
fan.events.fanControl.percentCurrent$Changing.on(truth("fan"));

const heating = await node.add(ThermostatDevice.with(ThermostatServer.with("Heating")), {
  id: "heating",
  number: 7,
  thermostat: { systemMode: 0, controlSequenceOfOperation: 2, occupiedHeatingSetpoint: 1800, localTemperature: 1900 },
});
heating.events.thermostat.occupiedHeatingSetpoint$Changing.on(truth("setpoint"));
heating.events.thermostat.systemMode$Changing.on(truth("mode"));

await node.add(TemperatureSensorDevice, { id: "air", number: 8, temperatureMeasurement: { measuredValue: -250 } });
await node.add(TemperatureSensorDevice, { id: "broken", number: 9, temperatureMeasurement: { measuredValue: null } });
const leak = await node.add(WaterLeakDetectorDevice, { id: "leak", number: 10, booleanState: { stateValue: false } });

const Counting = SwitchServer.with("MomentarySwitch", "MomentarySwitchRelease", "MomentarySwitchMultiPress");
const bell = await node.add(GenericSwitchDevice.with(Counting), {
  id: "bell",
  number: 11,
  switch: { multiPressMax: 3, multiPressDelay: 1000 },
});

// Nothing is behind this bridge, which answers all the same.
const bridge = await node.add(AggregatorEndpoint, { id: "bridge", number: 12 });
const ghost = await bridge.add(OnOffPlugInUnitDevice.with(BridgedDeviceBasicInformationServer), {
  id: "ghost",
  number: 13,
  bridgedDeviceBasicInformation: { nodeLabel: "Ghost", reachable: true },
});
ghost.events.onOff.onOff$Changing.on(truth("ghost"));

await node.start();
console.log("ready");

for await (const word of createInterface({ input: process.stdin })) {
  if (word === "jam" || word === "free") jammed = word === "jam";
  if (word === "wet") await leak.set({ booleanState: { stateValue: true } });
  for (const currentPosition of word === "press" ? [1, 0, 1, 0] : []) {
    await bell.set({ switch: { currentPosition } });
  }
  truth("told")(word);
}
