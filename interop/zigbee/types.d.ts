// The test installs these packages, so the type check goes without them.
declare module "zigbee-herdsman";
declare module "zigbee-herdsman/dist/adapter";
declare module "zigbee2mqtt/dist/controller";
declare module "node:events";
declare module "node:readline";
declare const process: { argv: string[]; stdin: unknown; exit(): never };
