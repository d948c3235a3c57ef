// Runs the real Zigbee2MQTT with one part replaced: the radio. Each frame that it would transmit goes
// to the test's mesh over HTTP, and each line on standard input is a frame that a device sends unasked.
const { createInterface } = require("node:readline");
const { Zcl } = require("zigbee-herdsman");
const { Adapter } = require("zigbee-herdsman/dist/adapter");
const { Controller } = require("zigbee2mqtt/dist/controller");
const { Coordinator } = require("./coordinator.cjs");

/** @typedef {{cluster: {ID: number, name: string}, command: {name: string}, payload: any, header: {transactionSequenceNumber: number}}} Frame */

/** @param {{address?: string, endpoint?: number, group?: number}} to @param {Frame} frame */
async function transmit(to, { cluster, command, payload }) {
  const body = JSON.stringify({ ...to, cluster: cluster.name, command: command.name, payload });
  const response = await fetch(process.argv[2], { method: "POST", body });
  if (!response.ok) throw new Error("Timeout");
  return response.json();
}

class Radio extends Coordinator {
  sendZdo = () => Promise.reject(new Error("this mesh has no bindings"));

  /** @param {number} group @param {Frame} frame */
  sendZclFrameToGroup = (group, frame) => transmit({ group }, frame);

  /** @param {string} address @param {number} _short @param {number} endpoint @param {Frame} frame */
  async sendZclFrameToEndpoint(address, _short, endpoint, frame) {
    const records = await transmit({ address, endpoint }, frame);
    if (frame.command.name !== "read") return undefined;
    return this.receive(
      address,
      endpoint,
      Zcl.FrameType.GLOBAL,
      frame.header.transactionSequenceNumber,
      "readRsp",
      frame.cluster.ID,
      records,
    );
  }

  /** @param {string} address @param {number} endpoint @param {number} type @param {number} sequence
   * @param {string} command @param {number | string} cluster @param {unknown} payload */
  receive(address, endpoint, type, sequence, command, cluster, payload) {
    const frame = Zcl.Frame.create(type, Zcl.Direction.SERVER_TO_CLIENT, true, undefined, sequence, command, cluster, payload, {});
    const received = {
      address,
      endpoint,
      clusterID: frame.cluster.ID,
      header: frame.header,
      data: frame.toBuffer(),
      linkquality: 99,
      groupID: 0,
    };
    this.emit("zclPayload", received);
    return received;
  }
}

const radio = new Radio();
Adapter.create = async () => radio;

let sequence = 0;
createInterface({ input: process.stdin }).on("line", (/** @type {string} */ line) => {
  const { address, command, cluster, payload } = JSON.parse(line);
  radio.receive(address, 1, Zcl.FrameType.SPECIFIC, ++sequence % 256, command, cluster, payload);
});

new Controller(process.exit, process.exit).start();
