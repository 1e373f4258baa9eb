import { ServerConnection } from '@jupyterlab/services';

import { IRequestOptions, readJson, request, requestJson } from './request';
import {
  CapacityRequest,
  IApplications,
  IHolders,
  IKernelActivity,
  IKernelPick,
  IKernelTarget,
  IQueues,
  ICommandReading,
  ISessionChoice,
  ISessionStatus,
  IUsage,
  IVerdict,
  IWait,
  Period,
  Place,
  Size
} from './types';

export interface IQueuesReply {
  /** The same object as in the previous reply when nothing has changed. */
  body: IQueues;
  etag: string | null;
  ageSeconds: number | null;
}

/** A method for each route that the picker and the kernel flows use. */
export class CapacityClient {
  constructor(private _settings: ServerConnection.ISettings) {}

  async queues(
    sizeAndWindow: Size,
    kernel: IKernelTarget,
    previous: IQueuesReply | null,
    signal?: AbortSignal
  ): Promise<IQueuesReply> {
    const response = await request(this._settings, 'queues', {
      query: queryOf(kernel, sizeAndWindow),
      headers: previous?.etag ? { 'If-None-Match': previous.etag } : {},
      signal
    });
    const age = response.headers.get('Capacity-Age');
    const ageSeconds = age === null ? null : Number(age);
    if (previous && response.status === 304) {
      return { ...previous, ageSeconds };
    }
    const body = await readJson<IQueues>(response);
    return { body, etag: response.headers.get('ETag'), ageSeconds };
  }

  verdict(
    pick: CapacityRequest,
    kernel: IKernelTarget,
    signal?: AbortSignal
  ): Promise<IVerdict> {
    return this._post('verdicts', pick, { query: queryOf(kernel), signal });
  }

  usage({ queue, partition = '' }: Place, period: Period): Promise<IUsage> {
    return requestJson(this._settings, 'usage', {
      query: { queue, partition, period }
    });
  }

  readSparkSubmit(command: string): Promise<ICommandReading> {
    return this._post('spark-submit', { command });
  }

  kernelPick(kernelId: string): Promise<IKernelPick> {
    return requestJson(this._settings, `kernels/${kernelId}`);
  }

  async dismissWarning(kernelId: string): Promise<void> {
    const route = `kernels/${kernelId}/warning`;
    await request(this._settings, route, { method: 'DELETE' });
  }

  activity(kernelId: string): Promise<IKernelActivity> {
    return requestJson(this._settings, `kernels/${kernelId}/activity`);
  }

  applications(kernelId: string): Promise<IApplications> {
    return requestJson(this._settings, `kernels/${kernelId}/applications`);
  }

  async cancelJob(
    kernelId: string,
    application: string,
    job: number
  ): Promise<void> {
    const route = `kernels/${kernelId}/applications/${application}/jobs/${job}`;
    await request(this._settings, route, { method: 'DELETE' });
  }

  holders({ queue, partition }: Place): Promise<IHolders> {
    const query = { queue, ...(partition !== undefined && { partition }) };
    return requestJson(this._settings, 'holders', { query });
  }

  async stopApplication(application: string): Promise<void> {
    const route = `holders/${application}`;
    await request(this._settings, route, { method: 'DELETE' });
  }

  async releaseSparkSession(kernelId: string): Promise<void> {
    const route = `kernels/${kernelId}/session`;
    await request(this._settings, route, { method: 'DELETE' });
  }

  sparkSession(kernelId: string): Promise<ISessionStatus> {
    return requestJson(this._settings, `kernels/${kernelId}/session`);
  }

  changeSparkSession(
    kernelId: string,
    choice: ISessionChoice
  ): Promise<ISessionStatus> {
    return this._post(`kernels/${kernelId}/session`, choice);
  }

  joinWait(pick: CapacityRequest, kernel: IKernelTarget): Promise<IWait> {
    return this._post('waits', pick, { query: queryOf(kernel) });
  }

  /** Ask the gate ahead of a start. Null means that it has nothing to check. */
  async planStart(
    pick: CapacityRequest | null,
    { name, replaces }: IKernelTarget
  ): Promise<IWait | null> {
    const response = await request(this._settings, 'starts', {
      method: 'POST',
      body: { name, capacity: pick, replaces_kernel: replaces }
    });
    return response.status === 204 ? null : readJson(response);
  }

  pollWait(id: string): Promise<IWait> {
    return requestJson(this._settings, `waits/${id}`);
  }

  /** Never fails, since a wait that is no longer polled expires anyway. */
  async leaveWait(id: string): Promise<void> {
    await request(this._settings, `waits/${id}`, { method: 'DELETE' }).catch(
      () => undefined
    );
  }

  private _post<T>(
    route: string,
    body: unknown,
    options: IRequestOptions = {}
  ): Promise<T> {
    return requestJson(this._settings, route, {
      method: 'POST',
      body,
      ...options
    });
  }
}

function queryOf(
  { name, replaces }: IKernelTarget,
  size: Size = {}
): Record<string, string> {
  return Object.fromEntries(
    Object.entries({ ...size, kernel_name: name, replaces_kernel: replaces })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, String(value)])
  );
}
