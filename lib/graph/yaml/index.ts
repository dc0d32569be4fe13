export { readYaml, type YamlReading } from './read-yaml.js';
export type { YamlFault } from './yaml-fault.js';
