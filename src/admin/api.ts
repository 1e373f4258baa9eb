import { ServerConnection } from '@jupyterlab/services';

import {
  Activity,
  Connection as IConnection,
  Decision as IDecision,
  Decisions as IDecisions,
  History,
  IdleHolders,
  PolicyDocument,
  PolicyStatus as IPolicyStatus,
  PolicyVersion as IVersion,
  Preview as IPreview,
  RuleDocument
} from '../api/generated';
import {
  IRequestOptions,
  readJson,
  request,
  requestJson
} from '../api/request';

export type {
  PastWeek as IPastWeek,
  PolicyEffect as IEffect,
  PreviewRow as IPreviewRow
} from '../api/generated';
export type {
  IConnection,
  IDecision,
  IDecisions,
  IPolicyStatus,
  IPreview,
  IVersion
};

/** While it is being edited, a number may be mistyped text. */
type Draft<T> = {
  [Key in keyof T]: T[Key] extends number | undefined
    ? T[Key] | string
    : T[Key];
};

export type Rule = Draft<RuleDocument>;

/** The keys that a rule may override. */
export type QueuePolicy = Required<Omit<Rule, 'queue' | 'partition'>>;

export type Policy = Draft<Omit<PolicyDocument, 'rules'>> & { rules: Rule[] };

export interface IDraft {
  policy: Policy;
  /** For each rule, its index in the policy that was loaded. A new rule has a negative number of its own. */
  origins: number[];
}

/** A draft's origins, with null for each new rule. */
export function ruleOrigins({ origins }: IDraft): (number | null)[] {
  return origins.map(origin => (origin < 0 ? null : origin));
}

export type Result = IDecision['result'];

export interface ISavedPolicy {
  policy: Policy;
  etag: string;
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

  save(
    draft: IDraft,
    precondition: IPrecondition,
    saveId: string
  ): Promise<ISavedPolicy> {
    return this._policyFrom('policy', {
      method: 'PUT',
      body: { ...draft.policy, rule_origins: ruleOrigins(draft) },
      ...optionsFor(precondition, saveId)
    });
  }

  restore(
    id: number,
    precondition: IPrecondition,
    saveId: string
  ): Promise<ISavedPolicy> {
    return this._policyFrom(`policy/history/${id}/restore`, {
      method: 'POST',
      body: {},
      ...optionsFor(precondition, saveId)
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

  history(): Promise<History> {
    return requestJson(this._settings, 'policy/history');
  }

  connection(): Promise<IConnection> {
    return requestJson(this._settings, 'connection');
  }

  decisions(query: Record<string, string>): Promise<IDecisions> {
    return requestJson(this._settings, 'decisions', { query });
  }

  async exportDecisions(query: Record<string, string>): Promise<Blob> {
    return (await request(this._settings, 'decisions/csv', { query })).blob();
  }

  activity(): Promise<Activity> {
    return requestJson(this._settings, 'activity');
  }

  idleHolders(): Promise<IdleHolders> {
    return requestJson(this._settings, 'idle-holders');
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

function optionsFor(
  { etag, overwriteBroken }: IPrecondition,
  saveId: string
): IRequestOptions {
  return {
    headers: { 'If-Match': etag },
    query: { save_id: saveId, overwrite: String(overwriteBroken) }
  };
}
