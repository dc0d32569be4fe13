exports.AppModule = require('./stdio-app.cjs')(require('nest-durable-mcp'), {
  ...require('@nestjs/common'),
  ...require('@nestjs/core'),
  ...require('@nestjs/typeorm'),
});
