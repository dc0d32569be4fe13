import { useId, useRef, useState } from 'preact/hooks';
import type { ApprovalView } from '../../approvals/api.js';
import { Button, Field, Text } from '../components/index.js';
import { counted } from '../../../../extension/ui/format.js';
import { DecisionRecord } from './decision-record.js';
import { useDecision } from './use-decision.js';

const MAX_COMMENT = 2000;

/** Comments that were typed. They outlast a look at another request, and a new sign-in. */
const drafts = new Map<string, string>();

interface Props {
  approval: ApprovalView;
  viewerId: string;
  onSettled: (decided?: ApprovalView) => void;
}

/** The comment and the two buttons, and then the server's record of the decision. */
export function DecisionForm({ approval, viewerId, onSettled }: Props) {
  const draftKey = `${approval.id} ${viewerId}`;
  const [comment, setComment] = useState(drafts.get(draftKey) ?? '');
  const { send, isSending, problem } = useDecision(approval, viewerId, onSettled);
  const form = useRef<HTMLDivElement>(null);
  const limitId = useId();
  const excess = comment.trim().length - MAX_COMMENT;
  const isOpen = approval.status === 'pending';
  // The buttons go once this has ended, and the keyboard's place must not go with them.
  if (!isOpen && form.current?.querySelector(':focus')) form.current.focus();

  const type = (text: string) => {
    drafts.set(draftKey, text);
    setComment(text);
  };
  const decide = (approved: boolean) => {
    if (excess > 0) form.current?.querySelector('textarea')?.focus();
    else void send({ approved, comment: comment.trim() || undefined });
  };

  return (
    <div ref={form} class="decision" tabIndex={-1}>
      {isOpen && (
        <>
          <Field label="Comment (optional)">
            <textarea
              rows={2}
              value={comment}
              readOnly={isSending}
              aria-invalid={excess > 0}
              aria-describedby={excess > 0 ? limitId : undefined}
              onInput={(event) => type(event.currentTarget.value)}
            />
          </Field>
          {excess > 0 && (
            <p id={limitId} class="notice notice-bad" role="alert">
              The comment is {counted(excess, 'character')} too long. Shorten it to decide.
            </p>
          )}
          <div class="decision-actions">
            <Button
              tone="primary"
              isDisabled={isSending || excess > 0}
              onClick={() => decide(true)}
            >
              Approve
            </Button>
            <Button isDisabled={isSending || excess > 0} onClick={() => decide(false)}>
              Reject
            </Button>
          </div>
        </>
      )}
      <div role="status">
        {isOpen && isSending && <p class="muted">Waiting for the server’s answer…</p>}
        {!isOpen && <DecisionRecord approval={approval} viewerId={viewerId} />}
      </div>
      {problem && <Text as="p" class="notice notice-warn" role="alert" value={problem} />}
    </div>
  );
}
