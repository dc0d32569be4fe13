import type { ChartView } from '../../api.js';
import { ErrorState, Loading, Time } from '../components/index.js';
import { counted, formatDuration } from '../../../../extension/ui/format.js';
import type { Data } from '../../../../extension/ui/use-data.js';
import { ChartPlot } from './chart-plot.js';
import './chart.css';

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** Calls and errors over time, as a drawing and as a table. */
export function AuditChart({
  chart: { data, error, reload },
}: {
  chart: Pick<Data<ChartView>, 'data' | 'error' | 'reload'>;
}) {
  if (error && !data) return <ErrorState error={error} onRetry={reload} />;
  return (
    <section class="card stack stack-tight chart" aria-label="Activity over time">
      {data ? <Chart chart={data} /> : <Loading label="Counting records…" />}
    </section>
  );
}

function Chart({ chart }: { chart: ChartView }) {
  const { buckets, bucketMs, countedFrom } = chart;
  const from = buckets[0]?.at;
  if (from === undefined) return <p class="chart-blank muted">No records in this period.</p>;

  const period = MOMENT.formatRange(from, from + bucketMs * buckets.length);
  const total = (key: 'calls' | 'errors') => buckets.reduce((sum, each) => sum + each[key], 0);
  const [calls, errors] = [counted(total('calls'), 'record'), counted(total('errors'), 'error')];
  const nameOf = (at: number) =>
    MOMENT.formatRange(at, buckets.find((each) => each.at > at)?.at ?? at + bucketMs);

  return (
    <>
      <div class="spread chart-head">
        <div>
          <h2>Activity over time</h2>
          <p class="muted">
            {period}, in bars of {formatDuration(bucketMs)}
          </p>
        </div>
        <p class="spread chart-keys">
          <span class="chart-key">{calls}</span>{' '}
          <span class="chart-key is-errors" title="What failed or was refused">
            {errors}
          </span>
        </p>
      </div>
      {countedFrom !== undefined && (
        <p class="notice notice-warn">
          Only records since <Time at={countedFrom} /> were counted, because there are so many. A
          filter or a shorter period gives a full count.
        </p>
      )}
      {total('calls') === 0 ? (
        <p class="chart-blank muted">No records in this period.</p>
      ) : (
        <>
          <ChartPlot chart={chart} summary={`${calls} with ${errors}, ${period}`} nameOf={nameOf} />
          <ChartFigures chart={chart} nameOf={nameOf} />
        </>
      )}
    </>
  );
}

function ChartFigures({ chart, nameOf }: { chart: ChartView; nameOf: (at: number) => string }) {
  return (
    <details class="chart-figures">
      <summary class="muted">Show as a table</summary>
      <table aria-label="Periods that had records">
        <thead>
          <tr>
            <th scope="col">Period</th>
            <th scope="col">Records</th>
            <th scope="col">Errors</th>
          </tr>
        </thead>
        <tbody>
          {chart.buckets
            .filter(({ calls }) => calls > 0)
            .map(({ at, calls, errors }) => (
              <tr key={at}>
                <td>{nameOf(at)}</td>
                <td>{calls.toLocaleString()}</td>
                <td>{errors.toLocaleString()}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </details>
  );
}
