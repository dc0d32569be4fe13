// One contender in a process of its own. It tells its port, then its CPU time whenever it is asked.
import 'reflect-metadata';
import { register } from 'node:module';

const { contender, ...options } = JSON.parse(process.argv[2]);
if (contender === 'rekog') register('./resolve-peers.js', import.meta.url);
const { create } = await import(`./${contender}.js`);
const app = await create(options);
await app.listen(0, '127.0.0.1');

process.on('message', () => process.send(process.cpuUsage()));
process.on('disconnect', () => process.exit());
if (process.connected) process.send(app.getHttpServer().address().port);
else process.exit();
