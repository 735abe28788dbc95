// The server's objects, as docs/server.md describes them.

type Status = "running" | "paused" | "sleeping" | "failed" | "done" | "cancelled";
type Meters = Record<string, number>;
type Endpoint = "start" | "end" | { node: number };

interface Thread {
  thread: string;
  status: Status;
  step: number;
  state: Record<string, unknown>;
  next: string | null;
  at_pause: boolean;
  questions: Question[];
  active: boolean;
  error: string | null;
  limit_hit: string | null;
  deadline: string | null;
  meters: Meters;
  summary: string | null;
}

interface Question {
  id: string;
  key: string;
  prompt: unknown;
  node: string;
  item: number | null;
  deadline: string | null;
}

interface Row {
  thread: string;
  status: Status;
  next: string | null;
  updated: string;
  preview?: { title: string | null; questions: number; error: string | null };
}

interface Listing {
  threads: Row[];
  next_after: string | null;
}

interface Step {
  step: number;
  kind: string;
  node: string | null;
  next: string | null;
  time: string;
  duration_ms: number;
  update: { field: string; reducer: string; value: unknown }[];
  error: string | null;
  retries: string[];
  answers: { key: string; answer: unknown }[];
  meters: Meters;
}

interface Activity {
  node: string;
  item: number | null;
  calls: string[];
  kind: "started" | "emitted" | "retrying" | "failed" | "finished";
  value: unknown;
}

interface Shape {
  nodes: {
    name: string;
    docs: string;
    pause: boolean;
    limit: { otherwise: Endpoint | null } | null;
    block: number | null;
    attributes: string[];
  }[];
  edges: { from: Endpoint; to: Endpoint; label: string }[];
  blocks: { per_item: boolean }[];
}

interface Field {
  name: string;
  type_name: string;
  docs: string;
}

interface Graph {
  name: string;
  about: string;
  shape: Shape;
  fields: Field[];
  first_state: Record<string, unknown>;
  review: { document: string | null; can_reject: boolean };
  graphs: { name: string; prefix: string }[];
  /** Added by the page: where this graph's routes begin. */
  api: string;
}

type Prose = string | { tag: "a"; class?: string; href?: string; start?: number; children: Prose[] };

// The page's own.

type Child = Node | string | false | null | undefined | Child[];

/** What the parts of an open thread share. */
interface Review {
  graph: Graph;
  unsent: import("./unsent.js").Unsent;
  /**
   * Posts a change to the thread as `seen` has it, and says whether it was accepted.
   * Of several bodies, the next is tried if an answer has the wrong type.
   */
  act(seen: Thread, verb: string, bodies?: () => Record<string, unknown>[]): Promise<boolean>;
  redraw(): void;
}

// Not yet in TypeScript's library, nor in every browser.
interface JSON {
  rawJSON?(text: string): unknown;
  isRawJSON?(value: unknown): boolean;
}
