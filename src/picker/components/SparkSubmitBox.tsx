import React from 'react';

import { messageOf } from '../../api/request';
import { Button, ErrorText } from '../../ui/parts';
import { trans } from '../../ui/translation';
import { PickerModel } from '../model';

/** Fills in the pick from a pasted command, which is read and never run. */
export function SparkSubmitBox({
  model
}: {
  model: PickerModel;
}): React.ReactElement {
  const [command, setCommand] = React.useState('');
  const [notes, setNotes] = React.useState<string[]>([]);
  const [error, setError] = React.useState('');

  const show = (notes: string[], error = '') => {
    setNotes(notes);
    setError(error);
  };
  const read = (text: string) =>
    model.loadSparkSubmit(text).then(show, error => show([], messageOf(error)));
  const onChange = (event: React.ChangeEvent<HTMLTextAreaElement>) => {
    setCommand(event.target.value);
    if ((event.nativeEvent as InputEvent).inputType === 'insertFromPaste') {
      void read(event.target.value);
    }
  };
  const clear = () => {
    model.pick.load({});
    setCommand('');
    show([]);
  };

  return (
    <>
      <div className="jp-CapacitySize-command jp-CapacityControls">
        <textarea
          rows={2}
          value={command}
          onChange={onChange}
          spellCheck={false}
          aria-label={trans.__('spark-submit command')}
          aria-invalid={!!error}
          placeholder={trans.__(
            'Or paste a spark-submit command. It is read, never run.'
          )}
        />
        <Button disabled={!command.trim()} onClick={() => read(command)}>
          {trans.__('Read command')}
        </Button>
        <Button onClick={clear}>{trans.__('Clear size')}</Button>
      </div>
      <ErrorText role="alert">{error}</ErrorText>
      {notes.map(note => (
        <p key={note} className="jp-CapacityHint">
          {note}
        </p>
      ))}
    </>
  );
}
