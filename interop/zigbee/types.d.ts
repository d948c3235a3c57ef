// The test installs these packages, so the type check goes without them.
declare module "zigbee-herdsman";
declare module "zigbee-herdsman/*";
declare module "zigbee-herdsman-converters";
declare module "zigbee-herdsman-converters/*";
declare module "zigbee2mqtt/*";
declare module "node:events" {
  export class EventEmitter {
    emit(event: string, value: unknown): boolean;
  }
}
declare module "node:fs";
declare module "node:http";
declare module "node:readline";
declare const process: {
  argv: string[];
  env: Record<string, string>;
  stdin: unknown;
  exit(): never;
  on(event: string, listener: (error: unknown) => void): void;
};
declare const Buffer: { from(bytes: number[]): Uint8Array };
