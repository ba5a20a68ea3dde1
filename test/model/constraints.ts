// Placement constraints, after Marathon's mesos/Constraints.scala.

function fieldOf(agent, field) {
  if (field === 'hostname' || field === '@hostname') return agent.hostname;
  if (field === '@region') return agent.region;
  if (field === '@zone') return agent.zone;
  return agent.attributes[field]?.toString();
}

function groupSizes(instances, field) {
  const sizes = new Map();
  for (const { agent } of instances) {
    const value = fieldOf(agent, field);
    sizes.set(value, (sizes.get(value) ?? 0) + 1);
  }
  return sizes;
}

const matches = (value, pattern) => new RegExp(`^(?:${pattern})$`).test(value);

const OPERATORS = {
  LIKE: matches,
  UNLIKE: (value, pattern) => !matches(value, pattern),
  IS: (value, wanted) => value === wanted,
  CLUSTER: (value, wanted, sizes) =>
    wanted ? value === wanted : sizes.size === 0 || sizes.has(value),
  UNIQUE: (value, _none, sizes) => !sizes.has(value),
  MAX_PER: (value, most, sizes) => (sizes.get(value) ?? 0) < Number(most),
  GROUP_BY: (value, groups, sizes) =>
    !sizes.has(value) ||
    (sizes.size >= Number(groups ?? 0) && sizes.get(value) === Math.min(...sizes.values())),
};

/** GROUP_BY from 1.11. With no number of groups, Marathon divides by zero and launches nothing. */
function isWithinQuota(value, groups, sizes, instances) {
  if (!(groups > 0)) return false;
  if (!sizes.has(value)) return sizes.size < groups;
  const quota = Math.trunc(instances / groups);
  let spare = instances - quota * groups;
  for (const size of sizes.values()) if (size > quota) spare -= size - quota;
  return sizes.get(value) < (spare > 0 ? quota + 1 : quota);
}

/** Gives a test of whether one more instance may go to an agent. */
export function constraintTest(app, placed, { hasGroupQuotas }) {
  const constraints = app.constraints ?? [];
  const tests = constraints.map(([field, operator, argument]) => {
    const sizes = groupSizes(placed, field);
    return (agent) => {
      const value = fieldOf(agent, field);
      if (value === undefined) return operator === 'UNLIKE';
      if (operator === 'GROUP_BY' && hasGroupQuotas) {
        return isWithinQuota(value, Number(argument), sizes, app.instances);
      }
      return OPERATORS[operator](value, argument, sizes);
    };
  });
  return (agent) => tests.every((test) => test(agent));
}

/** Only GROUP_BY picks victims: from its largest groups, or any whose loss leaves them even. */
export function victimsByConstraints(constraints, instances, count) {
  const fields = constraints.filter(([, operator]) => operator === 'GROUP_BY').map(([f]) => f);
  const victims = [];
  let left = instances;
  const sizesOf = (rest, field) => {
    const sizes = groupSizes(rest, field);
    return instances.map(({ agent }) => sizes.get(fieldOf(agent, field)) ?? 0);
  };
  const spread = (rest, field) =>
    Math.max(...sizesOf(rest, field)) - Math.min(...sizesOf(rest, field));
  while (fields.length > 0 && victims.length < count) {
    const inLargestGroups = fields
      .toSorted((a, b) => spread(left, b) - spread(left, a))
      .flatMap((field) => {
        const sizes = groupSizes(left, field);
        const largest = Math.max(...sizes.values());
        return left.filter(({ agent }) => sizes.get(fieldOf(agent, field)) === largest);
      });
    const victim = [...inLargestGroups, ...left].find((candidate) => {
      const rest = left.filter((other) => other !== candidate);
      return fields.every(
        (field) => spread(rest, field) <= 1 || spread(rest, field) < spread(instances, field),
      );
    });
    if (!victim) break;
    victims.push(victim);
    left = left.filter((other) => other !== victim);
  }
  return victims;
}
