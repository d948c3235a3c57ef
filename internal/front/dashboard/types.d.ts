// What the page reads of the API, for tsc. /openapi.json has it all.

type Value = boolean | number | string;
type State = Record<string, Value>;
type Evidence = "assumed" | "reported" | "witnessed";
type Kind = "light" | "switch" | "fan" | "valve" | "motor" | "cover" | "lock" | "dispenser" | "sensor" | "thermostat" | "button";
type Tone = "good" | "bad" | "warn" | "quiet";
type Phrase = keyof typeof import("./page/zh.js").zh;
type IconName = keyof typeof import("./page/icons.js").paths;

interface Spec {
  name: string;
  type: string;
  writable: boolean;
  unit?: string;
  min?: number;
  max?: number;
  choices?: string[];
  tolerance?: number;
  step?: number;
}

interface Budget {
  unit: string;
  limit: number;
  left: number;
  window: string;
}

interface Device {
  id: string;
  name: string;
  aliases?: string[];
  kind: Kind;
  class?: string;
  area?: string;
  risk: "reversible" | "irreversible";
  properties: Spec[];
  actions?: string[];
  essential?: boolean;
  traits: { pulsed?: boolean };
  state: State;
  evidence: Evidence;
  time?: string;
  available: boolean;
  moving?: boolean;
  battery?: number;
  wanted?: State;
  until?: string;
  locked_out?: boolean;
  max_on?: string;
  ranges?: Record<string, [number, number]>;
  budgets?: Budget[];
  problem?: string;
}

interface Write {
  set?: State;
  action?: string;
  portions?: number;
  for?: string;
}

interface Receipt extends Write {
  id: string;
  device: string;
  by: string;
  task?: string;
  outcome: string;
  evidence: Evidence;
  sent: boolean;
  reason: string;
  say?: string;
  facts?: { covers?: (Write & { device: string })[] };
  expires?: string;
  dry_run?: boolean;
  time: string;
  millis: number;
}

interface Story {
  receipt: Receipt;
  role: string;
  via?: string;
  steps: { time: string; stage: string; detail: string }[];
}

interface Change {
  seq: number;
  time: string;
  device: string;
  changes: Record<string, { from: Value; to: Value }>;
  press?: string;
  cause: string;
  write?: string;
}

interface Alert {
  id: string;
  kind: string;
  device?: string;
  message: string;
  say?: string;
  cleared: boolean;
  time: string;
}

interface Latch {
  time: string;
  by: string;
}

interface Status {
  emergency_stop: Latch | null;
  storage?: string;
  time: string;
  simulated: boolean;
  name: string;
  role: string;
  rights: { read_only?: boolean };
}

interface Trip {
  id: string;
  stop: string[];
  latched: Latch | null;
  active: boolean;
}

interface Hold {
  id: string;
  devices: string[];
  reason?: string;
  by: string;
  until?: string;
}

interface Param {
  type: string;
  description?: string;
  default: Value;
  choices?: string[];
}

interface Draft {
  id: string;
  routine: string;
  by: string;
  yaml: string;
}

interface Routine {
  id: string;
  name: string;
  aliases?: string[];
  description?: string;
  params?: Record<string, Param>;
  running: boolean;
  last?: Run;
}

interface Run {
  id: string;
  routine: string;
  outcome: string;
  report: string;
  say?: string;
}

interface Step {
  kind: string;
  text: string;
}

interface Result {
  steps?: Step[];
  id: string;
  outcome: string;
  reply: string;
  comment?: string;
  writes: Receipt[];
}

interface Truth {
  device: string;
  truth: State;
  faults: string[];
}

interface VNode {
  tag: string;
  props: Props;
  children: (VNode | string)[];
}

type Child = VNode | string | number | false | null | undefined | Child[];
type Handler = (event: Event & { currentTarget: HTMLInputElement }) => unknown;
type Props = Record<string, string | number | boolean | undefined | Handler>;

/** A screen of the page. It loads its data when it is opened, and again on news. */
interface View {
  open?(id: string): void;
  news?(receiptOrChange: { device: string }): void;
  tick?(): void;
  draw(id: string): Child;
}
