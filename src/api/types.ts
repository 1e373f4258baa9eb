/** The shapes in `jupyter_capacity/server/openapi.yaml`. */

/** Spark's sizing fields by name. Only the server interprets them. */
export type Size = Record<string, string | number | boolean>;

export type Place = { queue: string; partition?: string };

/** A pick: where to run, and how large. */
export type CapacityRequest = Size & Place;

export type Outcome = 'fits' | 'partial' | 'wait' | 'never' | 'unknown';
export type Preemption = 'protected' | 'guaranteed' | 'borrowed' | 'unknown';
export type Status = 'fresh' | 'stale' | 'unavailable' | 'not_configured';

export interface IResources {
  memory_mib: number;
  vcores: number;
  gpus: number;
}

export interface IMessage {
  code: string;
  message: string;
}

/** What a row and a verdict both say about a request. */
export interface IJudgement {
  outcome: Outcome;
  allowed: boolean;
  warning: boolean;
  code: string;
  executors_now: number;
  preemption: Preemption;
}

export interface IAlternative {
  queue: string;
  partition: string;
  free_memory_mib: number | null;
  preemption: Preemption;
}

/** What the site's policy has to say to its users. */
export interface ISiteNote {
  note: string;
  contact_url: string;
}

export interface IVerdict extends IJudgement, ISiteNote {
  message: string;
  queue: string;
  partition: string | null;
  waiting_may_help: boolean;
  alternatives: IAlternative[];
  applications_ahead: number;
  advice: IMessage[];
}

export interface IRow extends IJudgement {
  queue: string;
  partition: string;
  default_partition: boolean;
  used_percent: number | null;
  threshold_percent: number;
  free: IResources | null;
  waiting_applications: number;
  status: string;
}

export interface IQueues extends ISiteNote {
  status: Status;
  message: string;
  simulated: boolean;
  default_queue: string | null;
  footprint: IResources | null;
  advice: IMessage[];
  queues: IRow[];
}

export interface ISubmission {
  request: Size;
  notes: IMessage[];
}

export interface IKernelPick {
  request: CapacityRequest | null;
  verdict: IVerdict | null;
  status: Status | null;
  row: IRow | null;
}

export interface IApplication {
  id: string;
  name: string;
  url: string | null;
  status: string;
  problems: IMessage[];
}

export interface IApplications {
  applications: IApplication[];
  error: IMessage | null;
}

export interface IWait {
  id: string;
  state: 'waiting' | 'ready' | 'refused';
  position: number;
  waited_seconds: number;
  verdict: IVerdict;
}
