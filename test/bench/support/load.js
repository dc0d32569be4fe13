import { once } from 'node:events';
import { connect } from 'node:net';

/**
 * Sends `count` requests over `connections` sockets on loopback, and gives the seconds it took.
 * `request` is `{ path, headers, body(n), check(reply, n) }`, whose `check` throws at a wrong reply.
 * With `repeats`, every request is the first again, and a reply that has the very bytes of one that
 * was checked is not parsed: a server that waits for its client runs cold, and so costs more.
 * It is not node:http, whose cost per request would take a core from the server.
 */
export async function load(port, request, { count, connections }) {
  const lines = Object.entries({ host: `127.0.0.1:${port}`, ...request.headers });
  const head = `POST ${request.path} HTTP/1.1\r\n${lines.map((line) => `${line.join(': ')}\r\n`).join('')}`;
  const sockets = Array.from({ length: connections }, () => connect(port, '127.0.0.1'));
  let sent = 0;
  let checked;
  const drive = async (socket) => {
    const nextReply = repliesOf(socket.setNoDelay());
    while (sent < count) {
      sent++;
      const n = request.repeats ? 1 : sent;
      const body = request.body(n);
      socket.write(`${head}content-length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      const { status, bytes } = await nextReply();
      if (status !== 200) throw new Error(`${request.path} answered ${status}: ${bytes}`);
      if (request.repeats && checked?.equals(bytes)) continue;
      request.check(JSON.parse(bytes.toString()), n);
      checked = bytes;
    }
  };
  try {
    await Promise.all(sockets.map((socket) => once(socket, 'connect')));
    const started = performance.now();
    await Promise.all(sockets.map(drive));
    return (performance.now() - started) / 1000;
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

function repliesOf(socket) {
  let received = Buffer.alloc(0);
  let waiting;
  socket.on('data', (chunk) => {
    received = received.length > 0 ? Buffer.concat([received, chunk]) : chunk;
    const reply = parse(received);
    if (!reply) return;
    received = Buffer.alloc(0);
    waiting.resolve(reply);
  });
  socket.on('error', (error) => waiting?.reject(error));
  socket.on('close', () => waiting?.reject(new Error('The server closed the connection.')));
  return () => new Promise((resolve, reject) => (waiting = { resolve, reject }));
}

/** A response, once all of it is there. */
function parse(bytes) {
  const start = bytes.indexOf('\r\n\r\n') + 4;
  if (start < 4) return undefined;
  const head = bytes.toString('latin1', 0, start);
  const length = /\r\ncontent-length: (\d+)/i.exec(head)?.[1];
  if (length && bytes.length < start + Number(length)) return undefined;
  const body = length ? bytes.subarray(start) : unchunked(bytes, start);
  return body && { status: Number(head.slice(9, 12)), bytes: body };
}

function unchunked(bytes, from) {
  const chunks = [];
  for (let at = from; ;) {
    const start = bytes.indexOf('\r\n', at) + 2;
    const size = parseInt(bytes.toString('latin1', at, start), 16);
    if (start < 2 || bytes.length < start + size + 2) return undefined;
    if (size === 0) return Buffer.concat(chunks);
    chunks.push(bytes.subarray(start, start + size));
    at = start + size + 2;
  }
}
