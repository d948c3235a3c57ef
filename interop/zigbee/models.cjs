// Picks the model definitions of the census, and pairs one device of each by writing the bridge's files.
const { writeFileSync } = require("node:fs");
const { prepareDefinition } = require("zigbee-herdsman-converters");
const { default: definitions } = require("zigbee-herdsman-converters/devices/index");

const kinds = ["light", "switch", "cover", "lock", "fan", "climate"];
const keys =
  /^(action|state|alarm|warning|power|flow|temperature|humidity|illuminance|soil_moisture|pressure|co2|water_leak|contact|occupancy|presence|smoke|gas|rain)$/;
// A stand-in lists every usual cluster, and answers only for what the maker's code asks of it.
const clusters = [
  0, 1, 3, 4, 5, 6, 8, 0xc, 0xd, 0x101, 0x102, 0x201, 0x202, 0x300, 0x400, 0x402, 0x405, 0x406, 0x500, 0x702, 0xb04, 0xef00,
];

/** @param {any} definition @returns {any[]} */
function exposesOf(definition) {
  return typeof definition.exposes === "function" ? definition.exposes({ isDummyDevice: true }, {}) : definition.exposes;
}

/** Every step-th definition that has a kind we support, and those that are named.
 * @param {number} step @param {string[]} named @returns {any[]} */
function pick(step, named) {
  const supported = definitions
    .map(prepareDefinition)
    .filter((/** @type {any} */ d) => exposesOf(d).some((e) => kinds.includes(e.type) || keys.test(e.name)));
  console.log(`${supported.length} of ${definitions.length} definitions have a supported kind`);
  return supported.filter((/** @type {any} */ d, /** @type {number} */ i) => i % step === 0 || named.includes(d.model));
}

/** The endpoints that the definition names, in its map or in its code. @param {any} definition @returns {number[]} */
function endpointsOf(definition) {
  let mapped = [1, 2, 3];
  try {
    mapped = Object.values(definition.endpoint?.({ endpoints: [{ ID: 1 }], getEndpoint: () => undefined }) ?? {});
  } catch {
    // The map depends on the device, which then has the usual few.
  }
  const code = [definition.configure, ...definition.toZigbee.map((/** @type {any} */ c) => c.convertSet)].join();
  const inCode = [...code.matchAll(/getEndpoint\((\d+)\)/g)].map((match) => Number(match[1]));
  return [...new Set([1, ...mapped, ...inCode])].filter(Number.isInteger);
}

/** @param {number} index */
const addressOf = (index) => `0x${(index + 1).toString(16).padStart(16, "0")}`;

/** @param {any} definition @param {number} index */
function entryOf(definition, index) {
  const print = definition.zigbeeModel ? {} : (definition.fingerprint?.[0] ?? {});
  const battery = exposesOf(definition).some((e) => e.name === "battery");
  /** @type {any[]} */
  const endpoints = print.endpoints ?? endpointsOf(definition).map((ID) => ({ ID }));
  const records = endpoints.map((e) => ({
    epId: e.ID,
    profId: e.profileID ?? 260,
    devId: e.deviceID,
    inClusterList: e.inputClusters ?? clusters,
    outClusterList: e.outputClusters ?? [],
    clusters: {},
  }));
  return {
    id: index + 2,
    type: print.type ?? (battery ? "EndDevice" : "Router"),
    ieeeAddr: addressOf(index),
    nwkAddr: index + 1,
    modelId: print.modelID ?? definition.zigbeeModel?.[0],
    manufName: print.manufacturerName ?? definition.vendor,
    manufId: print.manufacturerID,
    powerSource: print.powerSource ?? (battery ? "Battery" : "Mains (single phase)"),
    appVersion: print.applicationVersion,
    hwVersion: print.hardwareVersion,
    stackVersion: print.stackVersion,
    zclVersion: print.zclVersion,
    dateCode: print.dateCode,
    swBuildId: print.softwareBuildID,
    interviewState: "SUCCESSFUL",
    checkinInterval: 0,
    endpoints: Object.fromEntries(records.map((record) => [record.epId, record])),
  };
}

/** Leaves the bridge as it ships. Each device's name is m and its index. @param {any[]} models @param {string} broker */
function pair(models, broker) {
  const endpoints = { 1: { epId: 1, profId: 260, inClusterList: [], outClusterList: [], clusters: {} } };
  const coordinator = { id: 1, type: "Coordinator", ieeeAddr: addressOf(-1), nwkAddr: 0, interviewState: "SUCCESSFUL", endpoints };
  const entries = [coordinator, ...models.map(entryOf)];
  const configuration = {
    version: 5,
    mqtt: { server: broker },
    advanced: { log_output: ["console"], log_level: "error" },
    serial: { port: "stand-in" },
    devices: Object.fromEntries(models.map((_, i) => [addressOf(i), { friendly_name: `m${i}` }])),
  };
  writeFileSync(`${process.env.ZIGBEE2MQTT_DATA}/database.db`, entries.map((entry) => JSON.stringify(entry)).join("\n"));
  writeFileSync(`${process.env.ZIGBEE2MQTT_DATA}/configuration.yaml`, JSON.stringify(configuration));
}

module.exports = { addressOf, pair, pick };
