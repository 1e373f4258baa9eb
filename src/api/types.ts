/** The server's shapes, under this project's names, and the few derived from them. */

import { KernelPick, Verdict } from './generated';

export type {
  ActivityEntry as IActivityEntry,
  Advice as IAdvice,
  Alternative as IAlternative,
  Amount as IResources,
  Applications as IApplications,
  CommandReading as ICommandReading,
  Holder as IHolder,
  Holders as IHolders,
  KernelActivity as IKernelActivity,
  KernelApplication as IApplication,
  Problem as IProblem,
  Queues as IQueues,
  Row as IRow,
  SessionChoiceInput as ISessionChoice,
  SessionStatus as ISessionStatus,
  Setting as ISetting,
  TaskSizes as ITaskSizes,
  Usage as IUsage,
  Verdict as IVerdict,
  Wait as IWait
} from './generated';

/** Spark's sizing fields as the user typed them. Only the server reads them. */
export type Size = Record<string, string | number | boolean>;

export type Place = { queue: string; partition?: string };

export type Period = 'day' | 'week';

/** A pick: where to run, and how large. */
export type CapacityRequest = Size & Place;

/** The kernel that a pick is for. */
export interface IKernelTarget {
  /** Its kernelspec, whose Spark settings count. */
  name?: string;
  /** The id of the kernel that it would replace, whose room counts as free. */
  replaces?: string;
}

export type Preemption = Verdict['preemption'];

/** What a row and a verdict both say about a request. */
export type IJudgement = Pick<Verdict, 'allowed' | 'warning' | 'outcome'>;

/** What the site's policy has to say to its users. */
export type ISiteNote = Pick<Verdict, 'note' | 'contact_url'>;

export type IKernelPick = KernelPick & { request: Place | null };
