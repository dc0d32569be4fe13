import type { Viewer } from '../../api.js';
import type { History } from '../../approvals/api.js';
import { useData } from '../../../../extension/ui/use-data.js';
import { Empty, ErrorState, Loading } from '../components/index.js';
import { hrefTo } from '../route.js';
import { counted } from '../../../../extension/ui/format.js';
import { ApprovalList } from './approval-list.js';
import { ListBar } from './list-bar.js';
import { Choice, SearchField } from './list-controls.js';
import { useListQuery } from './list-query.js';
import { useSteadyList } from './use-steady-list.js';

const REFRESH_MS = 15_000;

const DECISIONS: [string, string][] = [
  ['', 'Any'],
  ['approved', 'Approved'],
  ['rejected', 'Rejected'],
  ['troubled', 'Approved, but went wrong'],
];

/** Past decisions, newest first, with what came of each. */
export function HistoryList({ viewer }: { viewer: Viewer }) {
  const { query } = useListQuery();
  const { q, status, cursor } = query;
  const { data, error, isLoading, reload } = useData<History>(
    'approvals/decided',
    { q, status, cursor },
    { every: () => REFRESH_MS },
  );
  const key = JSON.stringify([q, status, cursor]);
  const { entries, arrivals, update } = useSteadyList(key, data?.items);
  const isFiltered = Boolean(q?.trim() || status);
  const isPartial = Boolean(cursor || data?.nextCursor);

  const summaryOf = ({ items, searched }: History) => {
    const which = cursor ? ' further back' : isPartial ? ', the newest' : '';
    return `${isFiltered ? `${items.length} of ` : ''}${counted(searched, 'decision')}${which}`;
  };

  return (
    <>
      <div class="inbox-filters" role="search" aria-label="Decisions">
        <SearchField />
        <Choice name="status" label="Decision" options={DECISIONS} />
      </div>
      <ListBar
        summary={data ? summaryOf(data) : ''}
        arrivals={arrivals.length}
        hasGone={false}
        isStale={Boolean(data && error)}
        onUpdate={update}
      />
      {isLoading && <Loading />}
      {entries.length > 0 && <ApprovalList entries={entries} viewer={viewer} />}
      {data && entries.length === 0 && !isPartial && (
        <Empty title={isFiltered ? 'No decision matches' : 'No decisions to show'}>
          Decisions on requests for your roles are listed for as long as their runs are kept.
        </Empty>
      )}
      {error && <ErrorState error={error} onRetry={reload} />}
      {data && data.tooLarge > 0 && (
        <p class="notice notice-warn">
          The arguments of {counted(data.tooLarge, 'decision')} were too large to search.
        </p>
      )}
      {isPartial && (
        <p class={`notice inbox-part ${isFiltered ? 'notice-warn' : ''}`}>
          Only part of the history {isFiltered ? 'was searched' : 'is shown'}.
          {cursor && (
            <a href={hrefTo('approvals/decided', { ...query, cursor: '' })}>Back to the newest</a>
          )}
          {data?.nextCursor && (
            <a href={hrefTo('approvals/decided', { ...query, cursor: data.nextCursor })}>
              Look further back
            </a>
          )}
        </p>
      )}
    </>
  );
}
