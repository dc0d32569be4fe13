import { useEffect, useId, useState } from 'preact/hooks';
import type { Viewer } from '../../api.js';
import type { ApprovalView, Standing } from '../../approvals/api.js';
import { useData } from '../../../../extension/ui/use-data.js';
import { Empty, ErrorState, Loading, Text, Time } from '../components/index.js';
import { hrefTo, runPath } from '../route.js';
import { counted } from '../../../../extension/ui/format.js';
import { Arguments } from './arguments.js';
import { announceChange, REFRESH_MS } from './changes.js';
import { DecisionForm } from './decision-form.js';
import { isUnderWay, personOf } from './wording.js';
import './approvals.css';

const RUNNING_MS = 1000;
const JUST_DECIDED_MS = 60_000;

interface Props {
  id: string;
  viewer: Viewer;
  onEnd?: (approval: ApprovalView) => void;
}

/** One request in full, as the server has it now: the means to decide it, or what came of it. */
export function ApprovalCard({ id, viewer, onEnd }: Props) {
  const path = `approvals/${encodeURIComponent(id)}`;
  const { data, error, reload } = useData<ApprovalView>(path, undefined, { every: pauseAfter });
  const [answer, setAnswer] = useState<ApprovalView>();
  // A read that began before the decision can come back after it.
  const approval =
    data?.status === 'pending' ? { ...data, ...answer, repeats: data.repeats } : data;
  const titleId = useId();

  useEffect(() => {
    if (!approval || approval.status === 'pending') return;
    onEnd?.(approval);
    announceChange();
  }, [approval?.status]);

  if (!approval) {
    if (!error) return <Loading />;
    if (![403, 404].includes(error.status)) return <ErrorState error={error} onRetry={reload} />;
    return (
      <Empty title="This request is not waiting for you">
        <Text value={error.message} />
      </Empty>
    );
  }
  const { title, tool, message, facts, repeats, expiresAt } = approval;
  const onSettled = (decided?: ApprovalView) => {
    if (decided) setAnswer(decided);
    reload();
  };
  return (
    <article class="approval stack stack-tight" aria-labelledby={titleId}>
      <div class="approval-head">
        <Text as="h2" id={titleId} value={title ?? tool} />
        <p class="muted">
          Asked by <Text as="strong" value={personOf(approval.requester, approval.requesterName)} />
          {approval.agent && (
            <>
              {' '}
              through <Text as="strong" value={approval.agent} />
            </>
          )}
          , <Time at={Math.min(approval.requestedAt, Date.now())} relative />
          {expiresAt !== undefined && approval.status === 'pending' && (
            <>
              {' '}
              · Expires <Time at={expiresAt} relative />
            </>
          )}
        </p>
      </div>
      {message && <Text as="p" class="approval-message" value={message} />}
      {Object.keys(facts).length > 0 && <Facts facts={facts} />}
      {repeats.length > 0 && <Repeats repeats={repeats} />}
      <h3>
        Arguments of <Text as="code" value={tool} />
      </h3>
      <Arguments value={approval.arguments} />
      <p class="muted">
        For <Text value={approval.roles.join(' or ')} /> to decide, at the step{' '}
        <Text as="code" value={approval.name} />.{' '}
        {viewer.isOperator && <a href={hrefTo(runPath(approval.runId))}>View run</a>}
      </p>
      <DecisionForm approval={approval} viewerId={viewer.id} onSettled={onSettled} />
      {error && (
        <Text
          as="p"
          class="notice notice-warn"
          role="alert"
          value={`This may be out of date. ${error.message}`}
        />
      )}
    </article>
  );
}

function pauseAfter({ status, outcome, decidedAt = 0 }: ApprovalView): number | undefined {
  if (status === 'pending') return REFRESH_MS;
  if (status !== 'approved' || outcome?.status === 'completed') return undefined;
  // A failed run can be retried.
  return isUnderWay(outcome) && Date.now() - decidedAt < JUST_DECIDED_MS ? RUNNING_MS : REFRESH_MS;
}

function Facts({ facts }: { facts: ApprovalView['facts'] }) {
  return (
    <dl class="facts approval-facts">
      {Object.entries(facts).map(([name, value]) => [
        <dt key={`name ${name}`}>
          <Text value={name} />
        </dt>,
        <dd key={`value ${name}`}>
          <Text value={value} />
        </dd>,
      ])}
    </dl>
  );
}

function Repeats({ repeats }: { repeats: Standing[] }) {
  return (
    <div class="notice notice-warn approval-repeats">
      <strong>{counted(repeats.length, 'other request')} with the same arguments</strong>
      <ul>
        {repeats.map(({ id, status, requester, requesterName, requestedAt }) => (
          <li key={id}>
            <a href={hrefTo(`approvals/${encodeURIComponent(id)}`)}>
              Asked by <Text value={requesterName ?? requester} />,{' '}
              <Time at={Math.min(requestedAt, Date.now())} relative />
            </a>
            : {status === 'pending' ? 'still waiting' : status}
          </li>
        ))}
      </ul>
    </div>
  );
}
