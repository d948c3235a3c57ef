// Drives the gateway with the official TypeScript SDK: client.mjs http, or client.mjs stdio BINARY.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { READBACK_URL = "", READBACK_TOKEN = "", XDG_CONFIG_HOME = "" } = process.env;
const [, , transport, command] = process.argv;
const client = new Client({ name: "interop", version: "1" });
await client.connect(
  transport === "stdio"
    ? new StdioClientTransport({
        command,
        args: ["mcp"],
        env: { READBACK_URL, READBACK_TOKEN, XDG_CONFIG_HOME },
      })
    : new StreamableHTTPClientTransport(new URL("/mcp", READBACK_URL), {
        requestInit: { headers: { Authorization: `Bearer ${READBACK_TOKEN}` } },
      }),
);

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @param {string | undefined} outcome
 * @param {boolean} isError
 */
async function call(name, args, outcome, isError) {
  const result = await client.callTool({ name, arguments: args });
  const receipt = Object(result.structuredContent);
  assert.deepEqual([receipt.outcome, result.isError ?? false], [outcome, isError], JSON.stringify(result));
  return receipt;
}

assert.match(client.getInstructions() ?? "", /verified/);
const { tools } = await client.listTools();
const hints = Object.fromEntries(tools.map((tool) => [tool.name, tool.annotations]));
assert.equal(hints.verify?.readOnlyHint, true);
assert.equal(hints.set_light?.destructiveHint, false);
assert.equal(hints.set_valve?.destructiveHint, true);
assert.equal(hints.finish, undefined);

const lamp = `${transport}_lamp`;
const receipt = await call("set_light", { device: lamp, on: true }, "verified", false);
await call("verify", { claims: [{ device: lamp, state: { on: true } }] }, "verified", false);
await call("set_light", { device: "stuck_lamp", on: true }, "failed", true);
await call("verify", { claims: [{ device: "stuck_lamp", state: { on: true } }] }, "failed", true);
await call("set_valve", { device: "valve", open: true }, "awaiting_approval", false);
await call("set_valve", { device: "valve", open: true, for: "9h" }, "denied", true);
await call("set_light", { device: "ballroom", on: true }, undefined, true);

// The client itself holds every result above and below to its tool's output schema.
for (const tool of tools) {
  assert.equal(tool.outputSchema?.type, "object", tool.name);
}
const short = await call("set_light", { device: lamp, on: true, compact: true }, "verified", false);
assert.deepEqual(Object.keys(short.writes[0]).sort(), ["device", "id", "outcome"]);
await call("get_write", { id: receipt.id }, "verified", false);
const { run } = await call("run_routine", { id: "vain", params: {} }, "failed", true);
assert.deepEqual([run.outcome, run.readings[0].device], ["partial", "stuck_lamp"]);
await call("verify", { writes: [run.id] }, "failed", true);
await call("get_write", { id: run.id }, "failed", true);
const { problems } = await call("diagnose", {}, undefined, false);
assert.ok(problems.some((/** @type {{device?: string}} */ problem) => problem.device === "stuck_lamp"));
assert.equal((await call("get_history", { device: lamp }, undefined, false)).history.was, "yes");
assert.ok((await call("get_time", {}, undefined, false)).now);
await call("set_later", { device: "valve", set: { open: true }, after: "1h", for: "9h" }, "denied", true);
const { scheduled } = await call("set_later", { device: "valve", set: { open: true }, after: "1h" }, "pending", false);
assert.ok(scheduled[0].needs_approval);
assert.equal((await call("list_scheduled", {}, undefined, false)).scheduled[0].id, scheduled[0].id);
await call("cancel_scheduled", { id: scheduled[0].id }, undefined, false);
await call("hold", { devices: ["spare"], for: "1h" }, undefined, false);
await call("set_valve", { device: "spare", open: true }, "denied", true);

const { resources } = await client.listResources();
const { contents } = await client.readResource({ uri: resources[0].uri });
assert.ok("text" in contents[0] && contents[0].text.length > 0);

await client.close();
console.log(receipt.by);
