// The peers are installed only when their tests run.
declare module "hap-controller/*";
declare module "hap-nodejs";
declare module "node:*";
