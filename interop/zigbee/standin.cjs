// A device of any model. It obeys the Zigbee specification and Tuya's datapoints, has the attributes that
// the maker's code asks for, and leaves it to the maker's converters to say what they mean.
const { Zcl } = require("zigbee-herdsman");
const { postProcessConvertedFromZigbeeMessage } = require("zigbee-herdsman-converters");

/** @typedef {{endpoint: number, cluster: string, type: string, data: any, asClient?: boolean}} Saying */

const lift = "currentPositionLiftPercentage";
/** What each command makes of its cluster's attributes. @type {Record<string, (p: any) => Record<string, number>>} */
const commands = {
  "genOnOff.on": () => ({ onOff: 1 }),
  "genOnOff.off": () => ({ onOff: 0, onTime: 0 }),
  "genOnOff.offWithEffect": () => ({ onOff: 0 }),
  "genOnOff.onWithTimedOff": (p) => ({ onOff: 1, onTime: p.ontime }),
  "genLevelCtrl.moveToLevel": (p) => ({ currentLevel: p.level }),
  "genLevelCtrl.moveToLevelWithOnOff": (p) => ({ currentLevel: p.level }),
  "closuresWindowCovering.goToLiftPercentage": (p) => ({ [lift]: p.percentageliftvalue }),
  "closuresWindowCovering.goToTiltPercentage": (p) => ({ currentPositionTiltPercentage: p.percentagetiltvalue }),
  "hvacThermostat.danfossSetpointCommand": (p) => ({ occupiedHeatingSetpoint: p.setpoint }),
  "closuresWindowCovering.upOpen": () => ({ [lift]: 0 }),
  "closuresWindowCovering.downClose": () => ({ [lift]: 100 }),
  "closuresDoorLock.lockDoor": () => ({ lockState: 1 }),
  "closuresDoorLock.unlockDoor": () => ({ lockState: 2 }),
};
/** @type {Record<string, number>} */
const atFirst = { currentLevel: 254, colorTemperature: 370, colorMode: 2, lockState: 2, acPowerDivisor: 10, divisor: 1000 };
/** A thermostat serves these whether or not the maker's code uses them. */
const climate = { occupiedHeatingSetpoint: 1800, localTemp: 1950, systemMode: 4 };
/** What buttons send. @type {[string, string, object][]} */
const clicks = [
  ["genOnOff", "commandToggle", {}],
  ["genOnOff", "commandOn", {}],
  ["genOnOff", "commandOff", {}],
  ["genMultistateInput", "attributeReport", { presentValue: 1 }],
  ["genOnOff", "commandTuyaAction", { value: 0, data: Buffer.from([]) }],
  ["genScenes", "commandRecall", { groupid: 0, sceneid: 1 }],
  ["closuresWindowCovering", "commandUpOpen", {}],
  ["genLevelCtrl", "commandStepWithOnOff", { stepmode: 0, stepsize: 10, transtime: 0 }],
];
const gauges = [
  ["haElectricalMeasurement", "activePower"],
  ["seMetering", "instantaneousDemand"],
  ["genAnalogInput", "presentValue"],
  ["haElectricalMeasurement", "totalActivePower"],
  ["msOccupancySensing", "occupancy"],
  ["genOnOff", "onOff"],
  ...["msFlowMeasurement", "msTemperatureMeasurement", "msRelativeHumidity", "msIlluminanceMeasurement"].map((c) => [c, "measuredValue"]),
];
// Converters drop a sequence number that they have seen, and no frame has one above 255.
let judgement = 256;

class StandIn {
  /** While learning, it comes to have each attribute that it is asked for. */
  learning = true;
  /** Stuck, it acknowledges commands and ignores them. */
  stuck = false;
  /** What it holds, by place, the last change last. @type {Map<string, Saying>} */
  held = new Map();
  /** @type {any} The bridge's device. */
  device;
  /** @type {string | undefined} Where it keeps what it measures. */
  gauge;
  /** @type {Saying[][]} What it held after each of its first commands. */
  past = [];
  /** @type {Saying | undefined} What it sends when it is pressed. */
  click;
  /** The number of its last frame. */
  sequence = 0;
  /** The bridge's cache, which some converters consult. */
  cache = () => ({});

  /** @param {(saying: Saying) => void} say sends a frame unasked */
  constructor(say) {
    this.say = say;
  }

  /** @param {number} endpoint @param {string} cluster @param {string | number} name @param {unknown} value */
  hold(endpoint, cluster, name, value) {
    return this.keep(`${endpoint}.${cluster}.${name}`, { endpoint, cluster, type: "attributeReport", data: { [name]: value } });
  }

  /** @param {string} place @param {Saying} saying */
  keep(place, saying) {
    this.held.delete(place);
    this.held.set(place, saying);
    return saying;
  }

  /** @param {number} endpoint @param {any} cluster @param {number} attrId */
  read(endpoint, cluster, attrId) {
    const attribute = Object.values(cluster.attributes).find((a) => a.ID === attrId);
    const place = `${endpoint}.${cluster.name}.${attribute?.name}`;
    const isNumber = attribute?.type >= Zcl.DataType.BOOLEAN && attribute.type <= Zcl.DataType.DOUBLE_PREC;
    if (this.learning && isNumber && !this.held.has(place)) {
      this.hold(endpoint, cluster.name, attribute.name, atFirst[attribute.name] ?? Number(/multiplier|divisor/i.test(attribute.name)));
    }
    const attrData = this.held.get(place)?.data[attribute.name];
    if (attrData === undefined) return { attrId, status: Zcl.Status.UNSUPPORTED_ATTRIBUTE };
    return { attrId, status: 0, dataType: attribute.type, attrData };
  }

  /** @param {number} endpoint @param {any} frame */
  obey(endpoint, { cluster, command, payload }) {
    if (this.stuck || this.learning) return;
    const changes = commands[`${cluster.name}.${command.name}`]?.(payload) ?? {};
    for (const [name, value] of Object.entries(changes)) this.hold(endpoint, cluster.name, name, value);
    if (command.name === "moveToLevelWithOnOff") this.hold(endpoint, "genOnOff", "onOff", Math.min(payload.level, 1));
    for (const { attrId, attrData } of command.name === "write" ? payload : []) {
      this.hold(endpoint, cluster.name, Object.values(cluster.attributes).find((a) => a.ID === attrId)?.name ?? attrId, attrData);
    }
    for (const value of payload.dpValues ?? []) this.say(this.keep(`dp${value.dp}`, datapoint(value)));
    if (this.past.length < 50) this.past.push([...this.held.values()]);
  }

  /** What the maker's converters make of something said. Only a key that they return counts. @param {Saying} saying */
  async convert({ endpoint, cluster, type, data }) {
    const { definition, zh, options } = this.device;
    /** @type {Record<string, unknown>} */
    const state = {};
    for (const converter of definition.fromZigbee.filter((/** @type {any} */ c) => c.cluster === cluster)) {
      const takes = [type, type === "attributeReport" && "readResponse"].find((t) => [converter.type].flat().includes(t));
      const meta = { zclTransactionSequenceNumber: judgement++ };
      const message = {
        type: takes,
        cluster,
        data: { ...data },
        device: zh,
        endpoint: zh.getEndpoint(endpoint),
        meta,
        linkquality: 99,
        groupID: 0,
      };
      const context = { device: zh, state: this.cache(), deviceExposesChanged: () => {} };
      try {
        if (takes) Object.assign(state, await converter.convert(definition, message, () => {}, options, context));
        postProcessConvertedFromZigbeeMessage(definition, state, options, zh);
      } catch {
        // The bridge also goes on with the next converter.
      }
    }
    return state;
  }

  /** The value under a key, as the maker's converters read what the device holds. @param {string} key */
  async truth(key, all = [...this.held.values()]) {
    for (const saying of [...all].reverse()) {
      // Some converters expect a cluster's attributes in one report.
      const together = all.filter((s) => s.endpoint === saying.endpoint && s.cluster === saying.cluster && s.cluster === "genOnOff");
      const data = Object.assign({}, ...together.map((s) => s.data), saying.data);
      const value = (await this.convert({ ...saying, data }))[key];
      if (value !== undefined) return value;
    }
    return null;
  }

  /** @param {number} endpoint */
  becomeThermostat(endpoint) {
    for (const [name, value] of Object.entries(climate)) this.hold(endpoint, "hvacThermostat", name, value);
  }

  /** Sends the first frame of which the converters make an action, and returns whether there is one. @param {string} key */
  async press(key) {
    for (const saying of this.click ? [] : this.clicks()) {
      if (!this.click && (await this.convert(saying))[key]) this.click = saying;
    }
    if (this.click) this.say(this.click);
    return Boolean(this.click);
  }

  /** @returns {Generator<Saying>} */
  *clicks() {
    for (const { ID: endpoint } of this.device.zh.endpoints) {
      for (const [cluster, type, data] of clicks) yield { endpoint, cluster, type, data, asClient: type !== "attributeReport" };
    }
    for (const [dp, name] of this.device.definition.meta?.tuyaDatapoints ?? []) {
      if (name === "action") yield datapoint({ dp, datatype: 4, data: Buffer.from([0]) });
    }
  }

  /** Has a sensor measure a raw value, and returns what the converters make of it.
   * @param {string} key @param {number} raw @param {boolean} reports */
  async measure(key, raw, reports) {
    this.gauge ??= await this.findGauge(key);
    const saying = new Map(this.places(key, raw)).get(this.gauge ?? "");
    if (!saying || !this.gauge) return null;
    this.keep(this.gauge, saying);
    const value = (await this.convert(saying))[key];
    if (reports) this.say(saying);
    return value ?? null;
  }

  /** The first place of which the converters make the key, best one that they read. Others differ in unit, and go.
   * @param {string} key */
  async findGauge(key) {
    const found = [];
    for (const [place, saying] of this.places(key, 1841)) {
      if ((await this.convert(saying))[key] !== undefined) found.push(place);
    }
    const gauge = found.find((place) => this.held.has(place)) ?? found[0];
    for (const place of found.filter((other) => !other.endsWith("onOff"))) this.held.delete(place);
    return gauge;
  }

  /** @param {string} key @param {number} raw @returns {Generator<[string, Saying]>} */
  *places(key, raw) {
    for (const { ID: endpoint } of this.device.zh.endpoints) {
      for (const [cluster, name] of gauges) {
        const data = { [name]: ["occupancy", "onOff"].includes(name) ? raw % 2 : raw };
        yield [`${endpoint}.${cluster}.${name}`, { endpoint, cluster, type: "attributeReport", data }];
      }
      const data = { zonestatus: 3 * (raw % 2), extendedstatus: 0, zoneID: 0, delay: 0 };
      yield [`${endpoint}.zone`, { endpoint, cluster: "ssIasZone", type: "commandStatusChangeNotification", data }];
    }
    for (const [dp, name] of this.device.definition.meta?.tuyaDatapoints ?? []) {
      if (name === key) yield [`dp${dp}`, datapoint({ dp, datatype: 2, data: Buffer.from([0, 0, raw >> 8, raw & 255]) })];
    }
  }
}

/** @param {{dp: number, datatype: number, data: Uint8Array}} value @returns {Saying} */
function datapoint(value) {
  return { endpoint: 1, cluster: "manuSpecificTuya", type: "commandDataReport", data: { seq: 1, dpValues: [value] } };
}

module.exports = { StandIn };
