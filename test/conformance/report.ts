/**
 * Prints how a group of scenarios did, and tells whether exactly `expected` of them passed, and no
 * other was among them. A scenario passes with a check that succeeded and none that failed.
 */
export function report(title, names, checks, expected = names.length) {
  const passed = names.filter((name) => passes(checks.get(name) ?? []));
  console.log(`${title}: ${passed.length} of ${expected}`);
  for (const name of names) {
    const remarks = (checks.get(name) ?? []).filter(({ status }) => isRemarkable(status));
    for (const { status, id, errorMessage, description } of remarks)
      console.log(`  ${status} ${name}, ${id}: ${errorMessage ?? description}`);
    if (remarks.length === 0 && !passed.includes(name)) console.log(`  NO CHECKS ${name}`);
  }
  return passed.length === expected && names.length === expected;
}

function passes(checks) {
  const has = (wanted) => checks.some(({ status }) => status === wanted);
  return has('SUCCESS') && !has('FAILURE');
}

function isRemarkable(status) {
  return status === 'FAILURE' || status === 'WARNING';
}
