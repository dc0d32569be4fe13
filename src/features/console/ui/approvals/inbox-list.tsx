import type { Viewer } from '../../api.js';
import type { ApprovalRow, Inbox } from '../../approvals/api.js';
import { useData } from '../../../../extension/ui/use-data.js';
import { Empty, ErrorState, Loading, Text } from '../components/index.js';
import { hrefTo } from '../route.js';
import { counted } from '../../../../extension/ui/format.js';
import { ApprovalList } from './approval-list.js';
import { REFRESH_MS, useReloadOnChange } from './changes.js';
import { ListBar } from './list-bar.js';
import { Choice, SearchField } from './list-controls.js';
import { useListQuery } from './list-query.js';
import { useSteadyList } from './use-steady-list.js';
import { personOf } from './wording.js';

/** What the viewer may decide. The server searches, and the page filters and sorts what it finds. */
export function InboxList({ viewer }: { viewer: Viewer }) {
  const { query } = useListQuery();
  const { q, cursor, tool, requester, order } = query;
  const { data, error, isLoading, reload } = useData<Inbox>(
    'approvals',
    { q, cursor },
    { every: () => REFRESH_MS },
  );
  useReloadOnChange(reload);

  const found = data?.items ?? [];
  const rows = found.filter(
    (row) => (!tool || row.tool === tool) && (!requester || row.requester === requester),
  );
  if (order === 'newest') rows.reverse();
  const key = JSON.stringify([q, cursor, tool, requester, order]);
  const { entries, arrivals, update } = useSteadyList(key, rows);
  const isFiltered = Boolean(q?.trim() || tool || requester);
  const isPartial = Boolean(cursor || data?.nextCursor);
  const choices = (pick: (row: ApprovalRow) => [string, string]): [string, string][] => [
    ['', 'Any'],
    ...found.map(pick).sort(([, one], [, other]) => one.localeCompare(other)),
  ];

  return (
    <>
      <div class="inbox-filters" role="search" aria-label="Requests">
        <SearchField />
        <Choice name="tool" label="Tool" options={choices((row) => [row.tool, row.tool])} />
        <Choice
          name="requester"
          label="Asked by"
          options={choices((row) => [row.requester, personOf(row.requester, row.requesterName)])}
        />
        <Choice
          name="order"
          label="Order"
          options={[
            ['', 'Oldest'],
            ['newest', 'Newest'],
          ]}
        />
      </div>
      <ListBar
        summary={data ? summaryOf(data.count, isFiltered ? rows.length : undefined, isPartial) : ''}
        arrivals={arrivals.length}
        hasGone={entries.some(({ isGone }) => isGone)}
        isStale={Boolean(data && error)}
        onUpdate={update}
      />
      {isLoading && <Loading />}
      {entries.length > 0 && <ApprovalList entries={entries} viewer={viewer} />}
      {data && entries.length === 0 && !isPartial && <Nothing inbox={data} roles={viewer.roles} />}
      {error && <ErrorState error={error} onRetry={reload} />}
      {isPartial && (
        <p class="notice notice-warn inbox-part">
          Only part of the inbox was counted and searched.
          {cursor && <a href={hrefTo('approvals', { ...query, cursor: '' })}>Back to the oldest</a>}
          {data?.nextCursor && (
            <a href={hrefTo('approvals', { ...query, cursor: data.nextCursor })}>
              Look at later requests
            </a>
          )}
        </p>
      )}
    </>
  );
}

function summaryOf(count: number, matches: number | undefined, isPartial: boolean): string {
  const total = counted(count, 'request');
  const text = matches === undefined ? `${total} waiting` : `${matches} of ${total}`;
  return isPartial ? `${text} in this part of the inbox` : text;
}

function Nothing({ inbox, roles }: { inbox: Inbox; roles: string[] }) {
  if (inbox.count > 0)
    return (
      <Empty title="No waiting request matches">
        <a href={hrefTo('approvals')}>Show them all</a>
      </Empty>
    );
  const held = roles.length > 0 ? `Your roles: ${roles.join(', ')}.` : 'You hold no role.';
  return inbox.hasOthers ? (
    <Empty title="Requests are waiting, but you may not decide them">
      They need a role that you lack, or they are your own. <Text value={held} />
    </Empty>
  ) : (
    <Empty title="Nothing is waiting for you">
      Requests that one of your roles may decide appear here. <Text value={held} />
    </Empty>
  );
}
