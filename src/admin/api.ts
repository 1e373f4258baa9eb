import * as api from '../api/generated';
import { ApiClient, IRequestOptions, readJson } from '../api/request';

export type IConnection = api.Connection;
export type IDecision = api.Decision;
export type IDecisions = api.Decisions;
export type IEffect = api.PolicyEffect;
export type IPastWeek = api.PastWeek;
export type IPolicyStatus = api.PolicyStatus;
export type IPreview = api.Preview;
export type IPreviewRow = api.PreviewRow;
export type IVersion = api.PolicyVersion;

/** While it is being edited, a number may be mistyped text. */
type Draft<T> = {
  [Key in keyof T]: T[Key] extends number | undefined
    ? T[Key] | string
    : T[Key];
};

export type Rule = Draft<api.RuleDocument>;

/** The keys that a rule may override. */
export type QueuePolicy = Required<Omit<Rule, 'queue' | 'partition'>>;

export type Policy = Draft<Omit<api.PolicyDocument, 'rules'>> & {
  rules: Rule[];
};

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

export class AdminClient extends ApiClient {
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
    return this.get('policy/status');
  }

  preview(draft: Policy): Promise<IPreview> {
    return this.post('policy/preview', draft);
  }

  history(): Promise<api.History> {
    return this.get('policy/history');
  }

  connection(): Promise<IConnection> {
    return this.get('connection');
  }

  decisions(query: Record<string, string>): Promise<IDecisions> {
    return this.get('decisions', { query });
  }

  async exportDecisions(query: Record<string, string>): Promise<Blob> {
    return (await this.request('decisions/csv', { query })).blob();
  }

  activity(): Promise<api.Activity> {
    return this.get('activity');
  }

  endActivity(id: string): Promise<void> {
    return this.delete(`activity/${id}`);
  }

  idleHolders(): Promise<api.IdleHolders> {
    return this.get('idle-holders');
  }

  private async _policyFrom(
    route: string,
    options: IRequestOptions
  ): Promise<ISavedPolicy> {
    const response = await this.request(route, options);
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
