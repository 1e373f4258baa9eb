import React from 'react';

import { IConnection } from './api';
import { Banner } from './parts';

/** Says that the state file cannot be used, or that records were lost with it. */
export function StateProblem(props: { connection?: IConnection }): JSX.Element {
  const problem = props.connection?.state_problem;
  const loss = props.connection?.state_loss;
  return (
    <>
      {problem && <Banner level="error">{problem}</Banner>}
      {loss && <Banner level="warning">{loss}</Banner>}
    </>
  );
}
