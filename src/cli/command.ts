import { Command, InvalidArgumentError, Option } from 'commander';
import { print, type Result } from './output';

export interface CommandSpec<Args extends unknown[]> {
  /** The name and the arguments: `show <id> [row]`. */
  usage: string;
  summary: string;
  /** Follows the summary in the command's own help. */
  details?: string;
  options?: Option[];
  /** Command lines, less the leading `sagaloop`. */
  examples: string[];
  /** Takes the arguments and then the options. It imports anything heavy itself, so that other commands start fast. */
  run: (...args: Args) => Promise<Result>;
}

export function defineCommand<Args extends unknown[]>(spec: CommandSpec<Args>): Command {
  const [name, ...args] = spec.usage.split(' ');
  const command = new Command(name).summary(spec.summary);
  command.description(spec.details ? `${spec.summary}.\n\n${spec.details}` : `${spec.summary}.`);
  for (const argument of args) command.argument(argument);
  for (const each of spec.options ?? []) command.addOption(each);
  return command
    .option('--json', 'print one JSON value, and nothing else, on stdout')
    .addHelpText('after', `\nExamples:\n${spec.examples.map((line) => `  sagaloop ${line}`).join('\n')}`)
    .action(async (...given: unknown[]) => {
      const result = await spec.run(...(given as Args));
      print(result, command.opts().json === true);
      process.exitCode = result.exitCode ?? 0;
    });
}

export function option(flags: string, description: string): Option {
  return new Option(flags, description);
}

export function integerOption(flags: string, description: string, min: number, max: number): Option {
  return option(flags, description).argParser((text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  });
}
