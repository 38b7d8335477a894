import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { messageOf } from '../plan';
import { COMMANDS } from './commands';
import { badUsage, CliError } from './errors';
import { exit, note, print, reserveStdout } from './output';
import { styled } from './text';

const FOOTER = `
Start here:
  sagaloop init demo && cd demo && sagaloop run hello.yaml

Exit codes:
  0  done
  1  the saga failed, or the request was refused
  2  bad usage, blueprint or input`;

function program(): Command {
  const root = new Command('sagaloop')
    .description(description)
    .version(version)
    .commandsGroup('Help:')
    .helpCommand('help [command]', "Show a command's options and examples")
    .enablePositionalOptions()
    .addHelpText('after', FOOTER)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    for (const command of commands) root.addCommand(command.copyInheritedSettings(root).helpGroup(heading));
  }
  return root;
}

function explain(thrown: unknown): CliError {
  if (thrown instanceof CliError) return thrown;
  if (thrown instanceof CommanderError) {
    return badUsage(`${thrown.message.replace(/^error: /, '')}\nAdd --help for the usage.`);
  }
  const stack = process.env.SAGALOOP_DEBUG && thrown instanceof Error ? thrown.stack : undefined;
  return new CliError('ERROR', stack ?? messageOf(thrown), 1);
}

async function main(args: string[]): Promise<number> {
  // Read here, since it also applies when the rest of the line cannot be parsed.
  const asJson = args.includes('--json');
  if (asJson) reserveStdout();
  try {
    await program().parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
    return Number(process.exitCode ?? 0);
  } catch (thrown) {
    if (thrown instanceof CommanderError && thrown.exitCode === 0) return 0;
    const { code, message, details, exitCode } = explain(thrown);
    if (asJson) print({ json: { error: { code, message }, ...details }, text: '' }, true);
    else note(code === 'INVALID_BLUEPRINT' ? message.trimEnd() : [styled('red', 'error: '), message]);
    return exitCode;
  }
}

// A reader such as `head` may leave early. That must not stop a saga half way.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

void main(process.argv.slice(2)).then(exit);
