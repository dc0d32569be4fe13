import * as mcp from 'nest-durable-mcp';
import createApp from './list-app.cjs';

export const DeskModule = createApp(mcp);
