import React from 'react';

import { trans } from '../ui/translation';
import { IFinding, IReport } from './api';
import { OWN_ENVIRONMENT } from './model';

/** The server's sentence, with its backticks as code. It is never HTML. */
export function Sentence({ text }: { text: string }): React.ReactElement {
  const parts = text.split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? <code key={index}>{part}</code> : part
      )}
    </>
  );
}

export function Findings({ report }: { report: IReport }): React.ReactElement {
  return (
    <>
      <List findings={report.problems} tone="error" />
      <List findings={report.warnings} tone="warning" />
      <p className="jp-CapacityHint" title={report.python ?? ''}>
        {report.call_summary && <Sentence text={`${report.call_summary} `} />}
        {settingOf(report)}
      </p>
    </>
  );
}

function List({
  findings,
  tone
}: {
  findings: IFinding[];
  tone: 'error' | 'warning';
}): React.ReactElement | null {
  const isError = tone === 'error';
  return findings.length ? (
    <ul
      className="jp-CapacityCheck-findings"
      data-tone={tone}
      aria-label={isError ? trans.__('Problems') : trans.__('Warnings')}
    >
      {findings.map(({ message, fix, traceback }, index) => (
        <li key={index}>
          <span className="jp-CapacityCheck-tag">
            {isError ? trans.__('Problem') : trans.__('Warning')}
          </span>
          <div>
            <p>
              <Sentence text={message} />
            </p>
            <p>
              <Sentence text={fix} />
            </p>
            {traceback && <pre tabIndex={0}>{traceback}</pre>}
          </div>
        </li>
      ))}
    </ul>
  ) : null;
}

function settingOf(report: IReport): string {
  const target =
    report.environment === OWN_ENVIRONMENT
      ? trans.__("the kernel's own interpreter")
      : report.environment;
  return report.python === null
    ? trans.__(
        'Serializer: %1. Target, not reached: %2.',
        report.serializer,
        target
      )
    : trans.__(
        'Serializer: %1, %2. Target: %3, Python %4.',
        report.serializer,
        sizeText(report.size_bytes),
        target,
        report.python_version
      );
}

function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return power > 0
    ? `${(bytes / 1024 ** power).toFixed(1)} ${['KiB', 'MiB', 'GiB'][power - 1]}`
    : trans.__('%1 bytes', bytes);
}
