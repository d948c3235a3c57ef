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
  floor?: string;
  risk: "reversible" | "irreversible";
  properties: Spec[];
  actions?: string[];
  essential?: boolean;
  namesake?: boolean;
  traits: { pulsed?: boolean };
  state: State;
  evidence: Evidence;
  time?: string;
  available: boolean;
  moving?: boolean;
  battery?: number;
  wanted?: State;
  until?: string;
  restores?: number;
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
  says: string[];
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

interface Status {
  time: string;
  simulated: boolean;
  name: string;
}

interface Overview {
  time: string;
  timezone?: string;
  offset: number;
  fahrenheit?: boolean;
  tone: Tone;
  say: string;
  cards: Card[];
  glance: Group[];
  rooms: Room[];
  devices: Record<string, Remarks>;
  upcoming: Upcoming[];
  routines: Routine[];
  may_write: boolean;
}

interface Room {
  area: string;
  say?: string;
  switch_off?: string[];
  close?: string[];
}

interface Card {
  id: string;
  kind: string;
  tone: Tone;
  title: string;
  say: string;
  detail?: string;
  subject?: string;
  device?: string;
  time?: string;
  expires?: string;
  by?: string;
  role?: string;
  actions?: string[];
}

interface Group {
  kind: string;
  tone: Tone;
  label: string;
  say: string;
  devices: string[];
}

interface Remarks {
  guarded?: boolean;
  no_start?: boolean;
  held?: boolean;
  may_hold?: boolean;
  press?: string;
  doubt?: string;
  note?: Receipt;
}

interface Upcoming {
  id: string;
  kind: string;
  title: string;
  say: string;
  next?: string;
  routine?: string;
  task?: string;
  off?: boolean;
  may_change?: boolean;
  may_skip?: boolean;
  skipped?: { due: string; label: string }[];
  may_unskip?: boolean;
}

interface Field {
  name: string;
  label: string;
  hint?: string;
  type: string;
  default: Value;
  min?: Value;
  max?: Value;
  choices?: string[];
}

interface Routine {
  id: string;
  name: string;
  description?: string;
  fields?: Field[];
  outcome?: string;
  running?: boolean;
  recent?: boolean;
  say: string;
  step?: number;
  steps?: number;
  task?: string;
  may_run?: boolean;
  may_cancel?: boolean;
}

interface Usage {
  device: string;
  kind: string;
  unit: string;
  days: { label: string; amount: number; partial?: boolean }[];
  say: string;
}

interface Climate {
  device: string;
  points: { time: string; temperature?: number; target?: number }[];
}

/** The result of an action that has no receipt. */
interface Told {
  tone: Tone;
  text: string;
}

/** A result as it stands. It is noted once the gateway has remarked on its receipt. */
interface Shown extends Told {
  shape: IconName;
  busy: boolean;
  at: number;
  write?: Write;
  receipt?: Receipt;
  noted?: boolean;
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
  choices?: string[];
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
  /** What it adds to the header, and what it shows above the cards. */
  bar?(): Child;
  lead?(): Child;
  draw(id: string): Child;
}
