import { test } from './support/capacity';
import { testTheMainWalk } from './support/walk';

test.use({ clusterKind: 'hadoop' });

testTheMainWalk('hadoop');
