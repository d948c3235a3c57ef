// A bridge made with HAP-NodeJS. Each line that it prints says what a device truly did.
// Usage: node accessory.cjs STORAGE_DIR ID PIN PORT
const process = require("node:process");
const timers = require("node:timers");
const { Accessory, Bridge, Characteristic: C, HAPStorage, Service, uuid } = require("hap-nodejs");

const [storage, username, pincode, port] = process.argv.slice(2);
HAPStorage.setCustomStoragePath(storage);
const bridge = new Bridge("Test bridge", uuid.generate("bridge"));

function add(/** @type {string} */ name, /** @type {unknown} */ type) {
  const accessory = new Accessory(name, uuid.generate(name));
  const service = accessory.addService(type, name);
  bridge.addBridgedAccessory(accessory);
  return service;
}

const truly = (/** @type {string} */ text) => process.stdout.write(`truly ${text}\n`);

const lamp = add("Lamp", Service.Lightbulb);
lamp.getCharacteristic(C.On).onSet((/** @type {boolean} */ on) => void truly(`lamp on=${on}`));
lamp.getCharacteristic(C.Brightness).onSet((/** @type {number} */ level) => void truly(`lamp brightness=${level}`));
process.on("SIGUSR2", () => lamp.updateCharacteristic(C.On, false));

const valve = add("Valve", Service.Valve);
valve.getCharacteristic(C.Active).onSet((/** @type {number} */ active) => {
  timers.setTimeout(() => {
    truly(`valve open=${active === 1}`);
    valve.updateCharacteristic(C.InUse, active);
  }, 300);
});

// It takes every write to Active, and never moves.
add("Stuck valve", Service.Valve);

const door = add("Garage", Service.GarageDoorOpener);
door.setCharacteristic(C.CurrentDoorState, C.CurrentDoorState.CLOSED).setCharacteristic(C.TargetDoorState, C.TargetDoorState.CLOSED);
door.getCharacteristic(C.TargetDoorState).onSet((/** @type {number} */ target) => {
  door.updateCharacteristic(C.CurrentDoorState, target + C.CurrentDoorState.OPENING);
  timers.setTimeout(() => {
    truly(`garage position=${100 - 100 * target}`);
    door.updateCharacteristic(C.CurrentDoorState, target);
  }, 1000);
});

bridge.publish({ username, pincode, port: Number(port), category: 2, advertiser: "ciao", bind: ["home0"] });
