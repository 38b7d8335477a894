import { Command, InvalidArgumentError, Option } from 'commander';
import { isIP } from 'node:net';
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
  command.option('--json', 'print one JSON value, and nothing else, on stdout');
  for (const each of spec.options ?? []) command.addOption(each);
  return command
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

/** An empty value is refused: it is most often an unset shell variable, and would fall back to a default unseen. */
export function textOption(flags: string, description: string): Option {
  return option(flags, description).argParser((text) => {
    if (text.trim() !== '') return text;
    throw new InvalidArgumentError('It must not be empty.');
  });
}

export interface Endpoint {
  host: string;
  port: number;
}

/** `PORT`, which is on loopback, or `IP:PORT`. */
export function endpointOption(flag: string, description: string): Option {
  return option(`${flag} <[ip:]port>`, description).argParser((text): Endpoint => {
    const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:)?(\d+)$/.exec(text) ?? [];
    if (isIP(host) && Number(port) >= 1 && Number(port) <= 65535) return { host, port: Number(port) };
    throw new InvalidArgumentError('Write a port, as in 9464, or an IP address and a port, as in 0.0.0.0:9464.');
  });
}

/** Takes a choice in any case. */
export function choiceOption(flags: string, description: string, choices: readonly string[]): Option {
  return option(flags, description)
    .choices(choices)
    .argParser((text) => {
      const choice = choices.find((each) => each.toLowerCase() === text.toLowerCase());
      if (choice !== undefined) return choice;
      throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`);
    });
}

export const portOption = integerOption('--port <n>', "the web page's port (default: any free one)", 0, 65_535);
