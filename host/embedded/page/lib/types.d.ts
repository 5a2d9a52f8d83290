// The parts of the API's replies that the page reads; /openapi.json describes them whole.

export interface Session {
  role: "operator" | "tenant";
  tenant: Tenant | null;
}

/** What names a pipeline. */
export interface Address {
  tenant: string;
  name: string;
}

export interface Summary extends Address {
  state: "starting" | "running" | "stopping" | "paused" | "failed" | "suspended";
  error: string | null;
  version: number;
  deployed_at: string;
  instances: number;
  running: number;
  records_in_per_sec: number;
  records_out_per_sec: number;
  lag: number | null;
  records_in: number;
  records_out: number;
  bad_records: number;
}

export interface Status extends Summary {
  group: string;
  versions: Version[];
  nodes: { node: string; state: string; version: number; restarts: number; error: string | null }[];
  partitions: Partition[];
  replays: Replay[];
}

export interface Version {
  version: number;
  deployed_at: string;
  source: string;
  sink: string;
  dead_letter_topic: string | null;
  delivery: string;
  modules: { name: string; sha256: string; size: number }[];
}

export interface Partition {
  topic: string;
  partition: number;
  current: number | null;
  committed: number | null;
  end: number | null;
  lag: number | null;
  node: string | null;
}

export interface History {
  step_seconds: number;
  points: Point[];
}

export interface Point {
  time: string;
  records_in_per_sec: number;
  records_out_per_sec: number;
  bad_records_per_sec: number;
  lag: number | null;
}

export interface Logs {
  lines: { time: string; level: string; node: string; message: string }[];
  cursor: number;
}

export interface DeadLetter {
  time: string | null;
  topic: string | null;
  partition: number | null;
  offset: number | null;
  stage: string | null;
  module: string | null;
  error: string | null;
  stack_trace: string | null;
  key: string | null;
  value: string | null;
  value_bytes: number;
}

export interface Range {
  start: string | null;
  stop: string | null;
  timezone: string | null;
  to: string | null;
  dead_letters: boolean;
}

export interface Plan {
  partitions: {
    topic: string;
    partition: number;
    start: number;
    why: string;
    stop: number | null;
  }[];
  backlog_records: number;
  backlog_bytes: number | null;
  notes: string[];
}

export interface Replay extends Omit<Range, "timezone"> {
  id: number;
  state: "running" | "finished" | "failed" | "cancelled";
  error: string | null;
  version: number;
  started_at: string;
  offsets: number;
  offsets_done: number;
  records_out: number;
  bad_records: number;
}

export interface Settings {
  grant_read: string[];
  grant_write: string[];
  max_pipelines: number;
  max_memory: number;
  max_cpu: number;
  max_bytes_per_sec: number;
}

export interface Tenant extends Settings {
  name: string;
  suspended: boolean;
  usage: {
    pipelines: number;
    memory: number;
    cpu_seconds: number;
    records_in: number;
    records_out: number;
    bytes_in: number;
    bytes_out: number;
  };
}

export interface NewToken {
  token: string;
  /** Those that a new tenant is granted, and that were there before it. */
  existing_topics?: string[];
}

export interface FleetNode {
  name: string;
  pipelines: number;
  started_at: string;
}

export interface AuditEntry {
  time: string;
  actor: string;
  tenant: string | null;
  action: string;
  detail: string;
}
