import React from 'react';

import { RunningKernel } from '../kernels/running';
import { ICapacity } from '../picker/tokens';
import { SessionPanel } from '../ui/cells';
import { useModel } from '../ui/hooks';
import { SiteNote } from '../ui/parts';
import { NoteModel, notesIn } from './model';
import { WaysForward } from './view';

interface IProps {
  panel: SessionPanel;
  running: RunningKernel;
  capacity: ICapacity;
  /** The id of the one that is short of executors. */
  application: string;
}

/**
 * A session's buttons, for the note on its missing executors. Its own note
 * makes way meanwhile, and lends its model, which knows the cell to run again
 * and outlasts the problem.
 */
export function StarvedSession(props: IProps): React.ReactElement | null {
  const { panel, running, capacity, application } = props;
  useModel(running);
  const { session, kernel_id: kernel } = running.pick ?? {};
  const id = session?.application === application ? session.id : null;
  const [lent] = id ? notesIn(panel, [id, ...session!.replaces]) : [];
  const [model, setModel] = React.useState<NoteModel | null>(null);
  React.useEffect(() => {
    if (!id || !kernel) {
      return setModel(null);
    }
    const { client, poller } = capacity;
    const shown = lent ?? new NoteModel(client, poller, () => ({ panel }));
    if (!lent) {
      shown.show({ message: '', ids: { kernel, session: id } });
    }
    const loan = shown.borrow();
    setModel(shown);
    return () => {
      loan.dispose();
      if (!lent) {
        shown.dispose();
      }
    };
  }, [id, kernel, lent]);
  return model && <Buttons model={model} />;
}

function Buttons({ model }: { model: NoteModel }): React.ReactElement {
  useModel(model);
  return (
    <>
      {model.verdict && <SiteNote site={model.verdict} />}
      <WaysForward model={model} />
    </>
  );
}
