import { ApiClient, readJson } from './request';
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
export class CapacityClient extends ApiClient {
  async queues(
    sizeAndWindow: Size,
    kernel: IKernelTarget,
    previous: IQueuesReply | null,
    signal?: AbortSignal
  ): Promise<IQueuesReply> {
    const response = await this.request('queues', {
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
    return this.post('verdicts', pick, { query: queryOf(kernel), signal });
  }

  usage({ queue, partition = '' }: Place, period: Period): Promise<IUsage> {
    return this.get('usage', { query: { queue, partition, period } });
  }

  readSparkSubmit(command: string): Promise<ICommandReading> {
    return this.post('spark-submit', { command });
  }

  kernelPick(kernelId: string): Promise<IKernelPick> {
    return this.get(`kernels/${kernelId}`);
  }

  dismissWarning(kernelId: string): Promise<void> {
    return this.delete(`kernels/${kernelId}/warning`);
  }

  activity(kernelId: string): Promise<IKernelActivity> {
    return this.get(`kernels/${kernelId}/activity`);
  }

  applications(kernelId: string): Promise<IApplications> {
    return this.get(`kernels/${kernelId}/applications`);
  }

  cancelJob(kernelId: string, application: string, job: number): Promise<void> {
    const route = `kernels/${kernelId}/applications/${application}/jobs/${job}`;
    return this.delete(route);
  }

  holders({ queue, partition }: Place): Promise<IHolders> {
    const query = { queue, ...(partition !== undefined && { partition }) };
    return this.get('holders', { query });
  }

  stopApplication(application: string): Promise<void> {
    return this.delete(`holders/${application}`);
  }

  releaseSparkSession(kernelId: string): Promise<void> {
    return this.delete(`kernels/${kernelId}/session`);
  }

  sparkSession(kernelId: string): Promise<ISessionStatus> {
    return this.get(`kernels/${kernelId}/session`);
  }

  changeSparkSession(
    kernelId: string,
    choice: ISessionChoice
  ): Promise<ISessionStatus> {
    return this.post(`kernels/${kernelId}/session`, choice);
  }

  joinWait(pick: CapacityRequest, kernel: IKernelTarget): Promise<IWait> {
    return this.post('waits', pick, { query: queryOf(kernel) });
  }

  /** Ask the gate ahead of a start. Null means that it has nothing to check. */
  async planStart(
    pick: CapacityRequest | null,
    { name, replaces }: IKernelTarget
  ): Promise<IWait | null> {
    const response = await this.request('starts', {
      method: 'POST',
      body: { name, capacity: pick, replaces_kernel: replaces }
    });
    return response.status === 204 ? null : readJson(response);
  }

  pollWait(id: string): Promise<IWait> {
    return this.get(`waits/${id}`);
  }

  /** Never fails, since a wait that is no longer polled expires anyway. */
  leaveWait(id: string): Promise<void> {
    return this.delete(`waits/${id}`).catch(() => undefined);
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
