import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Viewer } from '../../api.js';
import type { ApprovalRow, ApprovalStatus, ApprovalView } from '../../approvals/api.js';
import { Badge, Text, Time } from '../components/index.js';
import { counted } from '../../../../extension/ui/format.js';
import { ApprovalCard } from './approval-card.js';
import { useListQuery } from './list-query.js';
import type { Entry } from './use-steady-list.js';
import { outcomeOf } from './wording.js';

const SOON_MS = 3_600_000;

/** Requests, a line each. Only one is open at a time, so the page has one Approve button. */
export function ApprovalList({ entries, viewer }: { entries: Entry[]; viewer: Viewer }) {
  const { query, set } = useListQuery();
  const list = useRef<HTMLUListElement>(null);
  const pressed = useRef<{ element: Element; top: number } | undefined>(undefined);
  const [ended, setEnded] = useState(new Map<string, ApprovalStatus>());

  useLayoutEffect(() => {
    list.current?.querySelector('[aria-expanded="true"]')?.scrollIntoView({ block: 'nearest' });
  }, []);
  // Closing a request above must not pull away the line that was pressed.
  useLayoutEffect(() => {
    if (!pressed.current) return;
    scrollBy(0, pressed.current.element.getBoundingClientRect().top - pressed.current.top);
    pressed.current = undefined;
  }, [query.open]);

  const toggle = (id: string, element: Element) => {
    pressed.current = { element, top: element.getBoundingClientRect().top };
    set({ open: query.open === id ? undefined : id });
  };
  const onEnd = (view: ApprovalView) => setEnded((old) => new Map(old).set(view.id, view.status));

  return (
    <ul ref={list} class="card card-flush requests" aria-label="Requests">
      {entries.map(({ row, isNew, isGone }) => {
        const isOpen = query.open === row.id;
        const end = ended.get(row.id);
        const now = end ? { ...row, status: end } : row;
        return (
          <li key={row.id}>
            <button
              type="button"
              class={`disclosure request ${row.status === 'pending' ? '' : 'request-decided'}`}
              aria-expanded={isOpen}
              data-new={isNew}
              onClick={(event) => toggle(row.id, event.currentTarget)}
            >
              <Line row={row} />
              <span class="request-marks">
                {row.status === 'pending' ? (
                  <PendingMarks row={now} isNew={isNew} isGone={isGone} />
                ) : (
                  <DecidedMarks row={row} />
                )}
              </span>
            </button>
            {isOpen && <ApprovalCard id={row.id} viewer={viewer} onEnd={onEnd} />}
          </li>
        );
      })}
    </ul>
  );
}

function Line({ row }: { row: ApprovalRow }) {
  const approver = row.approverName ?? row.approver;
  return (
    <>
      <Text as="strong" class="request-title" value={row.title} />
      <Text as="span" class="request-summary muted" value={row.summary} />
      <span class="request-people muted">
        <Text value={row.requesterName ?? row.requester} />
        {approver && (
          <>
            , {row.status} by <Text value={approver} />
          </>
        )}{' '}
        · <Time at={Math.min(row.decidedAt ?? row.requestedAt, Date.now())} relative />
      </span>
    </>
  );
}

function PendingMarks({ row, isNew, isGone }: Entry) {
  if (row.status !== 'pending') return <Badge status={row.status} />;
  if (isGone) return <Badge>No longer waiting</Badge>;
  return (
    <>
      {isNew && <Badge tone="info">New</Badge>}
      {row.repeatCount > 0 && <Badge tone="warn">{counted(row.repeatCount, 'repeat')}</Badge>}
      {row.expiresAt !== undefined && row.expiresAt - Date.now() < SOON_MS && (
        <Badge tone="warn">Expires soon</Badge>
      )}
    </>
  );
}

function DecidedMarks({ row }: { row: ApprovalRow }) {
  if (row.status !== 'approved') return <Badge status={row.status} />;
  const { tone, text } = outcomeOf(row.outcome);
  return (
    <>
      <Badge status="approved" />
      <Badge tone={tone}>{text}</Badge>
    </>
  );
}
