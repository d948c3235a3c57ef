// Runs the real Zigbee2MQTT on one batch of stand-ins, and lets the test handle them over HTTP.
// Arguments: the broker, the port to listen on, the step and the named models of the sample, the first model and the batch's size.
const { createServer } = require("node:http");
const { Zcl } = require("zigbee-herdsman");
const { Adapter } = require("zigbee-herdsman/dist/adapter");
const { default: Database } = require("zigbee-herdsman/dist/controller/database");
const { Coordinator } = require("./coordinator.cjs");
const { addressOf, pair, pick } = require("./models.cjs");
const { StandIn } = require("./standin.cjs");

const [broker, port, step, named, first, size] = process.argv.slice(2);
const models = pick(Number(step), named.split(",")).slice(Number(first), Number(first) + Number(size));
pair(models, broker);

class Radio extends Coordinator {
  sendZdo = async () => [0, undefined];
  sendZclFrameToGroup = async () => {};

  /** @param {string} address @param {number} short @param {number} endpoint @param {any} frame */
  async sendZclFrameToEndpoint(address, short, endpoint, frame) {
    const standIn = standIns[short - 1];
    if (frame.command.name !== "read") return standIn.obey(endpoint, frame);
    const records = frame.payload.map((/** @type {any} */ { attrId }) => standIn.read(endpoint, frame.cluster, attrId));
    const { transactionSequenceNumber, manufacturerCode } = frame.header;
    const answer = received(standIn, address, endpoint, [
      0,
      manufacturerCode,
      transactionSequenceNumber,
      "readRsp",
      frame.cluster.name,
      records,
    ]);
    if (standIn.learning) {
      // Pairing leaves nothing in the cache, but the stack remembers attributes such as divisors.
      const known = records.filter((/** @type {any} */ r) => r.status === 0).map((/** @type {any} */ r) => [r.attrId, r.attrData]);
      standIn.device?.zh.getEndpoint(endpoint).saveClusterAttributeKeyValue(frame.cluster.name, byName(frame.cluster, known));
    } else if (short % 2) {
      this.emit("zclPayload", answer);
    } else {
      setTimeout(() => this.emit("zclPayload", answer)); // adapters differ in who hears an answer first
    }
    return answer;
  }

  /** @param {number} index @param {import("./standin.cjs").Saying} saying */
  say(index, { endpoint, cluster, type, data, asClient }) {
    const standIn = standIns[index];
    const { attributes } = Zcl.Utils.getCluster(cluster, undefined, standIn.device.zh.customClusters);
    const isReport = type === "attributeReport";
    const record = (/** @type {string} */ name) => ({ attrId: attributes[name].ID, dataType: attributes[name].type, attrData: data[name] });
    const command = isReport ? "report" : type.replace(/^command(.)/, (_, letter) => letter.toLowerCase());
    const payload = isReport ? Object.keys(data).map(record) : data;
    const parts = [Number(!isReport), undefined, ++standIn.sequence % 256, command, cluster, payload];
    setTimeout(() => this.emit("zclPayload", received(standIn, addressOf(index), endpoint, parts, asClient)));
  }
}

/** @param {any} cluster @param {[number, unknown][]} values */
function byName(cluster, values) {
  return Object.fromEntries(values.map(([id, value]) => [Object.values(cluster.attributes).find((a) => a.ID === id).name, value]));
}

/** @param {InstanceType<typeof StandIn>} standIn @param {string} address @param {number} endpoint @param {unknown[]} parts */
function received(standIn, address, endpoint, [type, ...rest], asClient = false) {
  const direction = asClient ? Zcl.Direction.CLIENT_TO_SERVER : Zcl.Direction.SERVER_TO_CLIENT;
  const frame = Zcl.Frame.create(type, direction, true, ...rest, standIn.device?.zh.customClusters ?? {});
  return { address, endpoint, clusterID: frame.cluster.ID, header: frame.header, data: frame.toBuffer(), linkquality: 99, groupID: 0 };
}

const radio = new Radio();
const standIns = models.map((_, i) => new StandIn((saying) => radio.say(i, saying)));

/** Runs the maker's setup and its reads, as pairing does. What the stand-in cannot serve fails, as on a real mesh.
 * @param {InstanceType<typeof StandIn>} standIn @param {any} coordinator */
async function interview(standIn, coordinator) {
  const { device } = standIn;
  const { definition, zh, options } = device;
  const patiently = (/** @type {() => unknown} */ work) =>
    Promise.race([(async () => work())().catch(() => {}), new Promise((done) => setTimeout(done, 500))]);
  for (const { type, endpoint } of device.exposes()) {
    if (type === "climate") standIn.becomeThermostat(device.endpoint(endpoint)?.ID ?? 1);
  }
  await patiently(() => definition.configure?.(zh, coordinator, definition));
  for (const feature of device.exposes().flatMap((/** @type {any} */ e) => (e.property ? [e] : (e.features ?? [])))) {
    const key = feature.property?.replace(`_${feature.endpoint}`, "");
    if (!/^(state|brightness|color|color_temp|position|tilt|power|fan_mode|system_mode|local_temperature)$/.test(key)) continue;
    const meta = { device: zh, mapped: definition, options, state: {}, message: {}, endpoint_name: feature.endpoint };
    const converter = definition.toZigbee.find((/** @type {any} */ c) => !c.key || c.key.includes(key));
    await patiently(() => converter?.convertGet?.(device.endpoint(feature.endpoint), key, meta));
  }
}

/** @param {URL} url */
async function handle({ pathname, searchParams }) {
  const standIn = standIns[Number(searchParams.get("device"))];
  const key = searchParams.get("key") ?? "";
  switch (pathname) {
    case "/stuck":
      standIn.stuck = searchParams.get("on") === "true";
      return null;
    case "/measure":
      return standIn.measure(key, Number(searchParams.get("raw")), searchParams.get("report") === "true");
    case "/timer":
      return Math.max(0, ...[...standIn.held.values()].map(({ data }) => data.onTime ?? 0));
    case "/past":
      return Promise.all(standIn.past.splice(0).map((held) => standIn.truth(key, held)));
    case "/press":
      return standIn.press(key);
    case "/battery":
      standIn.say({ endpoint: 1, cluster: "genPowerCfg", type: "attributeReport", data: { batteryPercentageRemaining: 150 } });
      return true;
    case "/actions":
      return converted.filter(({ entity, payload }) => entity === standIn.device && payload[key]).map(({ payload }) => `${payload[key]}`);
    case "/restart":
      return restart();
    case "/truth":
      return standIn.truth(key);
  }
  return standIns.map(({ device }, i) => ({
    name: `${models[i].vendor} ${models[i].model}`,
    matched: device.definition?.fingerprint === models[i].fingerprint && device.definition?.zigbeeModel === models[i].zigbeeModel,
    battery: device.zh.powerSource === "Battery",
    settable: device
      .exposes()
      .flatMap((/** @type {any} */ e) => e.features ?? [])
      .filter((/** @type {any} */ f) => f.access & 2)
      .map((/** @type {any} */ f) => f.property),
    // The words for on, by key.
    on: Object.fromEntries(
      device.exposes().flatMap((/** @type {any} */ e) => (e.features ?? [e]).map((/** @type {any} */ f) => [f.property, f.value_on])),
    ),
  }));
}

/** @type {any} */
let controller;
/** @type {any[]} What the bridge was handed to publish, where that has an action. */
const converted = [];
/** How many caches the bridge has replayed. */
let replayed = 0;

/** @param {string} name */
const extension = (name) => [...controller.extensions].find((e) => e.constructor.name === name);

async function startBridge() {
  const { Controller } = require("zigbee2mqtt/dist/controller");
  controller = new Controller(process.exit, async () => {});
  controller.extensions.delete(extension("Configure")); // it would take the devices one by one, with pauses
  controller.eventBus.onPublishEntityState(radio, (/** @type {any} */ event) => {
    if (event.stateChangeReason === "publishCached") replayed++;
    if (Object.keys(event.payload).some((key) => /^action(?!_rb)/.test(key))) converted.push(event);
  });
  await controller.start();
}

/** The stand-ins are not paired again, so this ends the batch. */
async function restart() {
  await controller.stop();
  await startBridge();
  return replayed;
}

async function main() {
  Adapter.create = async () => radio;
  Database.prototype.write = () => {}; // each change would rewrite the whole mesh
  await startBridge();
  for (const [i, standIn] of standIns.entries()) {
    standIn.device = controller.zigbee.resolveEntity(addressOf(i));
    standIn.cache = () => ({ ...controller.state.get(standIn.device) });
  }
  await Promise.all(standIns.map((standIn) => interview(standIn, controller.zigbee.firstCoordinatorEndpoint())));
  for (const standIn of standIns) standIn.learning = false;
  await extension("Bridge").publishDevices();
  createServer(async (/** @type {any} */ request, /** @type {any} */ response) => {
    response.end(JSON.stringify(await handle(new URL(request.url, "http://stand-in"))));
  }).listen(Number(port), "127.0.0.1");
}

// One model's timer or converter must not end the census of the others.
process.on("uncaughtException", console.error);
main().catch((error) => {
  console.error(error);
  process.exit();
});
