import { JSONExt } from '@lumino/coreutils';

import { CapacityClient } from '../api/client';
import { CapacityRequest, IKernelTarget, IVerdict } from '../api/types';
import { sameFields } from '../picker/pick';
import { queueName } from '../ui/wording';

/** They only repeat the place, as it was typed. */
const PLACE_SETTING = /\.(queue|nodeLabelExpression)$/;

/**
 * Whether two picks give the same job, so that a running kernel can stay.
 * Only the server knows that `etl` is `root.etl`, and `8G` is `8192m`.
 */
export async function isSameJob(
  client: CapacityClient,
  kernel: IKernelTarget,
  one: CapacityRequest | null,
  other: CapacityRequest | null
): Promise<boolean> {
  if (!one || !other || sameFields(one, other)) {
    return sameFields(one, other);
  }
  try {
    const [a, b] = await Promise.all(
      [one, other].map(async pick =>
        jobOf(pick, await client.verdict(pick, kernel))
      )
    );
    return JSONExt.deepEqual(a, b);
  } catch {
    return false; // The start says what is wrong, and keeps the kernel.
  }
}

function jobOf(pick: CapacityRequest, verdict: IVerdict) {
  const sizes = verdict.settings.filter(({ key }) => !PLACE_SETTING.test(key));
  return {
    queue: queueName(verdict.queue),
    partition: verdict.partition ?? '',
    driverPartition: pick.am_partition ?? null,
    sizes: Object.fromEntries(sizes.map(({ key, value }) => [key, value]))
  };
}
