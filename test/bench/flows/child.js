import { fork } from 'node:child_process';
import { once } from 'node:events';

/** Starts a module of this folder that calls `serve`. `ask` calls one of its commands at a time. */
export async function startChild(file, ...args) {
  const child = fork(new URL(file, import.meta.url), args, {
    execArgv: [...process.execArgv, '--expose-gc'],
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const exit = once(child, 'exit');
  let pending;
  const answer = () => new Promise((resolve, reject) => (pending = { resolve, reject }));
  child.on('message', ({ value, error }) =>
    error ? pending.reject(new Error(error)) : pending.resolve(value),
  );
  child.on('exit', (code) => pending.reject(new Error(`${file} exited with ${code}.`)));
  await answer();
  return {
    ask(command, options) {
      child.send({ command, options });
      return answer();
    },
    async stop() {
      if (child.connected) child.disconnect();
      await exit;
    },
  };
}

/** Answers the parent's commands, and ends with it. */
export function serve(commands) {
  process.on('message', async ({ command, options }) => {
    try {
      process.send({ value: await commands[command](options) });
    } catch (error) {
      process.send({ error: error.stack });
    }
  });
  process.on('disconnect', () => process.exit());
  process.send({});
}
