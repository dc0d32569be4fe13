import { SetMetadata } from '@nestjs/common';

const BUILT_IN = 'nest-durable-mcp:built-in';

/** Marks this package's own tools, whose results are not the app's to serialise. */
export function BuiltIn(): ClassDecorator {
  return SetMetadata(BUILT_IN, true);
}

/** Whether a class has that mark. */
export function isBuiltIn(type: object): boolean {
  return Reflect.getMetadata(BUILT_IN, type) === true;
}
