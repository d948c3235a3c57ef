// The lint installs neither matter.js nor Node's types, so only the device's own code is checked.
declare module "@matter/*";
declare module "node:*";
declare const process: { argv: string[]; stdin: unknown };
declare function setImmediate(callback: () => void): void;
