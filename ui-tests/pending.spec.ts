import { test } from './support/capacity';
import { testTheMainWalk } from './support/walk';

test.use({
  serverConfig: { AsyncMappingKernelManager: { use_pending_kernels: true } }
});

testTheMainWalk('simulated');
