// Writes the JSON files by which the Nest CLI finds the generators and their options.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const text = (description) => ({ type: 'string', description });
const flag = (description) => ({ type: 'boolean', description });

// Other options are let through, since each version of the CLI passes some of its own.
const projectOptions = {
  sourceRoot: text("The app's source folder"),
  project: text('The app, in a monorepo'),
};

const generateOptions = {
  ...projectOptions,
  name: { ...text('The name, with folders before it if wanted'), 'x-prompt': 'What is its name?' },
  path: text('A folder under the source folder'),
  language: text("The app's language"),
  flat: flag('Make no folder for it'),
  spec: flag('Write a test'),
  specFileSuffix: text("What ends the test's name"),
  skipImport: flag('Add it to no module'),
  format: flag("Format the new files with the app's Prettier"),
};

const generator = (kind) => ({
  description: `Generate a ${kind} and its test`,
  factory: `./generate.js#${kind}`,
  schema: './generate.schema.json',
});

const files = {
  'collection.json': {
    schematics: {
      'nest-add': {
        description: 'Add McpModule to the root module',
        factory: './nest-add.js#nestAdd',
        schema: './nest-add.schema.json',
      },
      tool: generator('tool'),
      workflow: generator('workflow'),
    },
  },
  'nest-add.schema.json': { $id: 'McpNestAdd', type: 'object', properties: projectOptions },
  'generate.schema.json': {
    $id: 'McpGenerate',
    type: 'object',
    properties: generateOptions,
    required: ['name'],
  },
};

/** Puts them beside the generators of the CommonJS build, since the CLI loads those by `require`. */
export function buildSchematics(cjsFolder) {
  const folder = join(cjsFolder, 'src/schematics');
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), `${JSON.stringify(content, null, 2)}\n`);
  }
}
