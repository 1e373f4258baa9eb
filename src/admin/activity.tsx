import React, { ReactNode, useMemo } from 'react';

import { Button } from '../ui/parts';
import { trans } from '../ui/translation';
import { IConnection, IVersion } from './api';
import { originsBetween } from './origins';
import { ChangeList, Section, Table, When } from './parts';

export function Connection(props: { connection?: IConnection }): JSX.Element {
  return (
    <Section
      title={trans.__('Connection')}
      help={trans.__('Addresses and credentials come from the configuration.')}
    >
      {props.connection ? (
        <ConnectionFacts {...props.connection} />
      ) : (
        <p>{trans.__('Reading the cluster…')}</p>
      )}
    </Section>
  );
}

function ConnectionFacts(connection: IConnection): JSX.Element {
  const { last_read_at, last_error_at } = connection;
  const unreachable = trans.__('Unreachable');
  const failures: Record<string, string | undefined> = {
    unreachable,
    timed_out: unreachable,
    connection_lost: unreachable,
    authentication_failed: trans.__('Credentials not accepted'),
    login_page: trans.__('Credentials not accepted'),
    forbidden: trans.__('Access denied'),
    tls_failed: trans.__('No secure connection'),
    standby: trans.__('No active ResourceManager'),
    bad_configuration: trans.__('Wrongly configured')
  };
  const failure =
    failures[connection.last_error_code ?? ''] ??
    trans.__('Its reply cannot be used');
  const statuses = {
    fresh: connection.simulated
      ? trans.__('Connected to a simulated cluster')
      : trans.__('Connected'),
    stale: failure,
    unavailable: failure,
    not_configured: trans.__(
      'Not configured: set CapacityApp.resource_managers'
    )
  };
  const facts: [string, ReactNode][] = [
    [trans.__('Status'), statuses[connection.status]],
    [trans.__('ResourceManager'), connection.resource_manager],
    [trans.__('Version'), connection.version],
    [trans.__('Scheduler'), connection.scheduler],
    [trans.__('Last read'), last_read_at && <When seconds={last_read_at} />],
    [
      trans.__('Last error'),
      last_error_at && (
        <>
          <When seconds={last_error_at} />: {connection.last_error}
        </>
      )
    ]
  ];
  return (
    <dl>
      {facts.map(([name, value]) => (
        <React.Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value || '–'}</dd>
        </React.Fragment>
      ))}
    </dl>
  );
}

export function History(props: {
  versions: IVersion[];
  mayRestore: (version: IVersion) => boolean;
  onRestore: (version: IVersion) => void;
}): JSX.Element {
  const { versions } = props;
  const summary = (version: IVersion, index: number) => (
    <VersionSummary
      version={version}
      earlier={versions.slice(index + 1).find(old => old.policy)}
    />
  );
  const restoreButton = (version: IVersion) =>
    props.mayRestore(version) ? (
      <Button onClick={() => props.onRestore(version)}>
        {trans.__('Restore %1', version.id)}
      </Button>
    ) : (
      version.id
    );
  return (
    <Section
      title={trans.__('History')}
      help={trans.__('Saves from every server that shares this policy.')}
    >
      <Table
        rows={versions}
        keyOf={({ id }) => id}
        empty={trans.__('The policy has not been saved from this page yet.')}
        columns={[
          [trans.__('When'), ({ when }) => <When seconds={when} />],
          [
            trans.__('Who'),
            ({ user }) => user ?? trans.__('Outside this page')
          ],
          [trans.__('What changed'), summary],
          [trans.__('Version'), restoreButton]
        ]}
      />
    </Section>
  );
}

function VersionSummary(props: {
  version: IVersion;
  earlier?: IVersion;
}): JSX.Element {
  const { version, earlier } = props;
  const { policy, action, text } = version;
  const before = earlier?.policy;
  const origins = useMemo(
    () =>
      before && policy && originsBetween(before, policy, [version, earlier]),
    [version, earlier, before, policy]
  );
  return (
    <>
      {action === 'restored' && trans.__('Restored an earlier version')}
      {!policy ? (
        trans.__('A broken file')
      ) : before && origins ? (
        <ChangeList before={before} after={policy} origins={origins} />
      ) : (
        trans.__('The earliest version kept')
      )}
      {text && (
        <details>
          <summary>{trans.__('File')}</summary>
          <pre>{text}</pre>
        </details>
      )}
    </>
  );
}
