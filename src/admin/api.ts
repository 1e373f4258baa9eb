import { ServerConnection } from '@jupyterlab/services';

import {
  IRequestOptions,
  readJson,
  request,
  requestJson
} from '../api/request';

/** The keys that a rule may override. A draft's number may be mistyped text. */
export type Settings = {
  mode: string;
  threshold_percent: number | string;
  wait_seconds: number | string;
  when_unknown: string;
  when_borrowed: string;
  hidden: boolean;
  note: string;
  contact_url: string;
};

export type Rule = Partial<Settings & { queue: string; partition: string }>;

export type Policy = Settings & {
  version: number;
  default_queue: string;
  require_pick: string[];
  rules: Rule[];
};

export interface ISavedPolicy {
  policy: Policy;
  etag: string;
}

export interface IPolicyStatus {
  file: string;
  read_only_reason: string | null;
  problem: string | null;
}

export type ClusterStatus =
  'fresh' | 'stale' | 'unavailable' | 'not_configured';
export type Result = 'allowed' | 'warned' | 'refused';

export interface IEffect {
  result: Result;
  status: string;
  hidden: boolean;
}

export interface IPreviewRow {
  queue: string;
  partition: string;
  used_percent: number | null;
  today: IEffect;
  draft: IEffect;
}

export interface IPreview {
  status: ClusterStatus;
  rows: IPreviewRow[];
  unmatched_rules: number[];
  default_queue_problem: string | null;
}

export interface IConnection {
  status: ClusterStatus;
  resource_manager: string | null;
  version: string | null;
  scheduler: string | null;
  simulated: boolean;
  last_read_at: number | null;
  last_error: string | null;
  last_error_at: number | null;
}

export interface IDecision {
  when: number;
  user: string | null;
  queue: string;
  partition: string | null;
  result: Result;
  message: string;
}

export interface IVersion {
  id: number;
  when: number;
  user: string | null;
  action: 'saved' | 'restored' | 'found';
  text: string;
  /** Null if this version was broken. */
  policy: Policy | null;
}

/** What a write believes about the file. */
export interface IPrecondition {
  etag: string;
  overwriteBroken: boolean;
}

export class AdminClient {
  constructor(private _settings: ServerConnection.ISettings) {}

  policy(): Promise<ISavedPolicy> {
    return this._policyFrom('policy', {});
  }

  save(policy: Policy, precondition: IPrecondition): Promise<ISavedPolicy> {
    return this._policyFrom('policy', {
      method: 'PUT',
      body: policy,
      ...optionsFor(precondition)
    });
  }

  restore(id: number, precondition: IPrecondition): Promise<ISavedPolicy> {
    return this._policyFrom(`policy/history/${id}/restore`, {
      method: 'POST',
      body: {},
      ...optionsFor(precondition)
    });
  }

  status(): Promise<IPolicyStatus> {
    return requestJson(this._settings, 'policy/status');
  }

  preview(draft: Policy): Promise<IPreview> {
    return requestJson(this._settings, 'policy/preview', {
      method: 'POST',
      body: draft
    });
  }

  history(): Promise<{ versions: IVersion[] }> {
    return requestJson(this._settings, 'policy/history');
  }

  connection(): Promise<IConnection> {
    return requestJson(this._settings, 'connection');
  }

  decisions(): Promise<{ decisions: IDecision[] }> {
    return requestJson(this._settings, 'decisions');
  }

  private async _policyFrom(
    route: string,
    options: IRequestOptions
  ): Promise<ISavedPolicy> {
    const response = await request(this._settings, route, options);
    return {
      policy: await readJson<Policy>(response),
      etag: response.headers.get('ETag') ?? ''
    };
  }
}

function optionsFor({ etag, overwriteBroken }: IPrecondition): IRequestOptions {
  return {
    headers: { 'If-Match': etag },
    query: overwriteBroken ? { overwrite: 'true' } : {}
  };
}
