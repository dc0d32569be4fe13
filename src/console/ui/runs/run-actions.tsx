import { useState } from 'preact/hooks';
import type { RunView } from '../../api.js';
import { post } from '../client.js';
import { ConfirmDialog, Text } from '../components/index.js';
import { runPath } from './run-path.js';

type Action = 'cancel' | 'retry';

/** Cancel and retry, each behind a question. */
export function RunActions({ run, onChange }: { run: RunView; onChange: () => void }) {
  const [asked, ask] = useState<Action>();
  const close = () => ask(undefined);
  const isUnknown = run.error?.code === 'outcome_unknown';
  // A refusal often means that the run has moved on, so it is read again either way.
  const send = (action: Action) => post(`${runPath(run.runId)}/${action}`).finally(onChange);

  return (
    <>
      {run.canRetry && (
        <button type="button" class="button button-primary" onClick={() => ask('retry')}>
          Retry
        </button>
      )}
      {run.canCancel && (
        <button type="button" class="button" onClick={() => ask('cancel')}>
          Cancel
        </button>
      )}
      {asked === 'retry' && (
        <ConfirmDialog
          title="Retry this run?"
          confirmLabel="Retry run"
          isDanger={isUnknown}
          onConfirm={() => send('retry')}
          onClose={close}
        >
          <p>
            It goes on from where it failed, on behalf of <Text value={run.principalId} />. Steps
            that were undone run again.
          </p>
          {isUnknown && (
            <p class="notice notice-warn">
              <strong>
                <Text value={run.error?.step ?? 'The step that failed'} /> may already have taken
                effect.
              </strong>{' '}
              Its outcome is unknown, and a retry runs it again. Check first that it did not happen.
            </p>
          )}
        </ConfirmDialog>
      )}
      {asked === 'cancel' && (
        <ConfirmDialog
          title="Cancel this run?"
          confirmLabel="Cancel run"
          isDanger
          onConfirm={() => send('cancel')}
          onClose={close}
        >
          <p>
            It stops, and the finished steps that have an undo are undone. A cancelled run cannot be
            retried.
          </p>
        </ConfirmDialog>
      )}
    </>
  );
}
