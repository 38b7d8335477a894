import { createHash } from 'node:crypto';
import type { Executor } from '../../activities';
import { BlueprintError, checkInput, compareVersions, loadBlueprints } from '../blueprint';
import {
  clip,
  outlineOf,
  sagaError,
  type BlueprintListing,
  type Json,
  type Plan,
  type SagaError,
  type StartRequest,
} from '../plan';
import { SetupError } from './errors';

/** Files, folders, or plans that are loaded already. */
export type BlueprintSources = string | (string | Plan)[];

/** The blueprints that a worker serves. */
export class Catalog {
  /** Equal on two workers when they accept the same starts. */
  readonly fingerprint: string;
  /** Highest version first. */
  private readonly versions = new Map<string, Plan[]>();

  private constructor(plans: Plan[]) {
    const sorted = plans.toSorted(
      (a, b) => a.name.localeCompare(b.name, 'en') || compareVersions(b.version, a.version),
    );
    for (const plan of sorted) this.versions.getOrInsert(plan.name, []).push(plan);
    const accepted = JSON.stringify(sorted.map(({ name, version, inputSchema }) => [name, version, inputSchema]));
    this.fingerprint = createHash('sha256').update(accepted).digest('hex').slice(0, 12);
  }

  /** Refuses a blueprint that has an error, or that the executor could not run. */
  static async load(sources: BlueprintSources, executor: Executor): Promise<Catalog> {
    const given = [sources].flat();
    const loaded = await loadBlueprints(given.filter((source) => typeof source === 'string'));
    if (loaded.problems.some(({ severity }) => severity === 'error')) throw new BlueprintError(loaded.problems);
    const plans = [...loaded.plans, ...given.filter((source) => typeof source !== 'string')];
    const lacks = plans.flatMap((plan) => executor.lacks(plan).map((lack) => `In ${plan.name}, ${lack}.`));
    if (lacks.length > 0) throw new SetupError([...new Set(lacks)].join('\n'));
    return new Catalog(plans);
  }

  /** Gives the plan and the input with its defaults, or says why the saga cannot start. */
  admit({ blueprint, version, input = {} }: StartRequest): { plan: Plan; input: Json } | { error: SagaError } {
    const plans = this.versions.get(blueprint);
    if (!plans) return unknown(`no blueprint is named "${blueprint}"`, [...this.versions.keys()]);
    const plan = version === undefined ? plans[0] : plans.find((each) => each.version === version);
    if (!plan) {
      const versions = plans.map((each) => each.version ?? 'one with no version');
      return unknown(`"${blueprint}" has no version "${version ?? ''}"`, versions);
    }
    const checked = checkInput(plan, input);
    return 'problem' in checked ? { error: sagaError('INVALID_INPUT', checked.problem) } : { plan, ...checked };
  }

  list(): BlueprintListing[] {
    return [...this.versions.values()].flat().map((plan) => ({
      name: plan.name,
      version: plan.version,
      description: plan.description ?? null,
      inputSchema: plan.inputSchema ?? null,
      outline: outlineOf(plan),
    }));
  }
}

function unknown(what: string, choices: string[]): { error: SagaError } {
  return { error: sagaError('UNKNOWN_BLUEPRINT', `${what}; the worker serves: ${clip(choices.join(', '), 1000)}`) };
}
