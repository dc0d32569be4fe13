exports.AppModule = require('./list-app.cjs')(require('nest-durable-mcp'));
