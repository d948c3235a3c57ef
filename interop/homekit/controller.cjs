// Puts npm's hap-controller behind one JSON command and answer per line. The Go test judges.
const process = require("node:process");
const readline = require("node:readline");
const HttpClient = require("hap-controller/lib/transport/ip/http-client").default;
const IPDiscovery = require("hap-controller/lib/transport/ip/ip-discovery").default;

/** @typedef {{aid: number, iid: number, value?: unknown}} Value */
/** @typedef {{do: string, id: string, pin: string, values: Value[]}} Command */

/** @type {InstanceType<typeof HttpClient>} */
let client;
const say = (/** @type {object} */ message) => process.stdout.write(`${JSON.stringify(message)}\n`);
const name = (/** @type {Value} */ v) => `${v.aid}.${v.iid}`;

/** @returns {Promise<{address: string, port: number}>} */
function find(/** @type {string} */ id) {
  const discovery = new IPDiscovery();
  return new Promise((resolve) => {
    discovery.on("serviceUp", (/** @type {{id: string, address: string, port: number}} */ service) => {
      if (service.id === id) {
        discovery.stop();
        resolve(service);
      }
    });
    discovery.start();
  });
}

/** @type {Record<string, (command: Command) => Promise<object>>} */
const commands = {
  async pair({ id, pin }) {
    const { address, port } = await find(id);
    // Events get a connection of their own: while a request is out, this client takes any message for its answer.
    client = new HttpClient(id, address, port, undefined, { usePersistentConnections: true });
    client.on("event", (/** @type {{characteristics: Value[]}} */ event) => say({ events: event.characteristics }));
    await client.pairSetup(pin);
    return {};
  },
  list: () => client.getAccessories(),
  read: ({ values }) => client.getCharacteristics(values.map(name)),
  async write({ values }) {
    const answer = await client.setCharacteristics(Object.fromEntries(values.map((v) => [name(v), v.value])));
    return "status" in answer.characteristics[0] ? answer : {}; // otherwise it is only the input again
  },
  subscribe: ({ values }) => client.subscribeCharacteristics(values.map(name)),
  unpair: () => client.removePairing(client.getLongTermData().iOSDevicePairingID),
};

readline.createInterface({ input: process.stdin }).on("line", (/** @type {string} */ line) => {
  const command = JSON.parse(line);
  commands[command.do](command).then(
    (answer) => say(answer ?? {}),
    (error) => say({ error: String(error) }),
  );
});
