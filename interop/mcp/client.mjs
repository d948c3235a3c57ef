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

const { resources } = await client.listResources();
const { contents } = await client.readResource({ uri: resources[0].uri });
assert.ok("text" in contents[0] && contents[0].text.length > 0);

await client.close();
console.log(receipt.by);
