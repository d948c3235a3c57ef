// What the bridge asks of any adapter before it sends a frame.
const { EventEmitter } = require("node:events");

class Coordinator extends EventEmitter {
  start = async () => "resumed";
  stop = async () => {};
  permitJoin = async () => {};
  supportsBackup = async () => false;
  getCoordinatorIEEE = async () => "0x0000000000000000";
  getCoordinatorVersion = async () => ({ type: "stand-in", meta: {} });
  getNetworkParameters = async () => ({ panID: 1, extendedPanID: "0x0000000000000001", channel: 11, nwkUpdateID: 0 });
}

module.exports = { Coordinator };
