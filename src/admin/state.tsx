import React from 'react';

import { IConnection } from './api';
import { Banner } from './parts';

/** Says that the state file cannot be used, and where the records are meanwhile. */
export function StateProblem(props: {
  connection?: IConnection;
}): JSX.Element | null {
  const problem = props.connection?.state_problem;
  return problem ? <Banner level="error">{problem}</Banner> : null;
}
