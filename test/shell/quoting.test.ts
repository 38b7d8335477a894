import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import * as fc from 'fast-check';
import { showScript } from '../../src/expr';
import { render, run, SHELLS, workdir } from './support';

/** Each script, and what it must print. § stands for the action in one, and for the value in the other. */
const POSIX = [
  [`printf '<%s>' §`, '<§>'],
  [`printf '<%s>' a§b§`, '<a§b§>'],
  [`printf '<%s>' "§" "a § b"`, '<§><a § b>'],
  [`printf '<%s>' '§' 'a § $b'`, '<§><a § $b>'],
  [`printf '<%s>' "it's §" 'say "§"' \\"§\\"`, `<it's §><say "§"><"§">`],
  [`x=§; printf %s "$x"`, '§'],
  [`export x=§; printf %s "$x"`, '§'],
  [`x=a; printf %s $x§ "$x§"`, 'a§a§'],
  [`printf %s $§ "$§" '$§' "\\$§" "\\\\$§"`, '$§$§$§$§\\$§'],
  [`printf %s \\§ "\\§" '\\§' "\\\\§" \\\\§`, '§\\§\\§\\§\\§'],
  [`printf %s "$(printf %s. § "§" '§')"`, '§.§.§.'],
  ['printf %s "`printf %s. § "§" \'§\'`"', '§.§.§.'],
  ['printf "<%s>" ${no:-§} "${no:-§}" "${no:-"§"}" ${no:-\'§\'} "${no:-\'§\'}"', "<§><§><§><§><'§'>"],
  ['x=§end; printf %s "${x#§}"; x=start§; printf %s "${x%§}"', 'endstart'],
  [`case x§ in §) printf glob;; x§) printf same;; esac`, 'same'],
  [`for x in § "§"; do printf '<%s>' "$x"; done`, '<§><§>'],
  [`f() { printf %s "$#$1" §; }; f §`, '1§§'],
  [`test x§ = "x§" && [ x§ != § ] && printf same`, 'same'],
  [`printf a # it's § "`, 'a'],
  [`printf %s a#§ "$(printf b # §\n)"`, 'a#§b'],
  [`cat <<EOF\n§\n"§" '§' $§ \\§ \\$x\nEOF`, `§\n"§" '§' $§ \\§ $x\n`],
  [`cat <<EOF\n\${no:-§} $(printf %s. §)\nEOF`, '§ §.\n'],
  [`cat <<'EOF'\n§\n$HOME \`a\` \\ \\§ $§ \\"\\\nEOF`, '§\n$HOME `a` \\ \\§ $§ \\"\\\n'],
  [`cat <<-"EOF"\n\t§ $x\n\tEOF`, '§ $x\n'],
  [`cat <<\\A; cat <<'B'\n§$\nA\n$x\nB`, '§$\n$x\n'],
  [`printf %s "$(cat <<'EOF'\n§ $x.\nEOF\n)"`, '§ $x.'],
  [`cat <<'EOF'\n{{ if .Input.no }}§{{ else }}$x {{ raw "$y" }}{{ end }}\nEOF`, '$x $y\n'],
  [`printf %s {{ if .Input.no }}'§'{{ else }}"§"{{ end }} {{ if true }}'§'{{ end }}`, '§§'],
  [`printf '<%s>' {{ range 2 }}§ "§" {{ end }}`, '<§><§><§><§>'],
  [`sh -c 'printf %s "$1"' sh §`, '§'],
  [`env x=§ sh -c 'printf %s "$x"'`, '§'],
];
const BASH = [
  [`printf %s $'\\t§\\n' $'\\§' $"§"`, '\t§\n\\§§'],
  [`cat <<< §`, '§\n'],
  [`cat <(printf %s §)`, '§'],
  ['a=(§ "§" [5]=§); printf "<%s>" "${a[@]}"', '<§><§><§>'],
  ['x=a; printf %s "${x/a/§}"; x=x§; printf %s "${x/x§/b}"', '§b'],
  [`[[ x§ == x§ && x§ != § && x§ =~ ^x§$ ]] && printf same`, 'same'],
  [`printf '<%s>' {a,b}§ {c,x§}`, '<a§><b§><c><x§>'],
  [`f() { local x=§; printf %s "$x"; }; f`, '§'],
];
const contextsOf = (shell) => (shell === 'bash' ? [...POSIX, ...BASH] : POSIX);
const scriptOf = (contexts) =>
  contexts.map(([script]) => script.replaceAll('§', '{{ $.Input.v }}')).join("\nprintf '\\0'\n");

const PIECES = [
  ...'\'"`\\$ \t\n\r*?[]{}()<>|&;#~!=%-\x01\x7f\x1b\x81\x88é😀a',
  '$(touch ran)',
  '`touch ran`',
  '; touch ran',
  '\nEOF\n',
  'EOF',
  '${IFS}',
  '{{ .RunID }}',
  '\\\n',
  '$_sagaloop_1',
];
const strings = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 }),
  fc.string({ unit: 'binary' }).filter((text) => !text.includes('\0')),
);
const examples = ['', '\n', 'a\n\n', '*', '-n', 'EOF', PIECES.join('')].map((value): [string] => [value]);

describe.each(SHELLS)('in %s', (shell) => {
  const contexts = contextsOf(shell);
  const labelled = (stdout) => stdout.split('\0').map((text, at) => [contexts[at][0], text]);
  const expected = (v) => contexts.map(([script, text]) => [script, text.split('§').join(v)]);

  test('any string arrives byte for byte in every context, and runs nothing', async () => {
    await fc.assert(
      fc.property(strings, async (v) => {
        const { output } = await run(scriptOf(contexts), { shell, input: { v } });
        expect(output.stderr).toBe('');
        expect(labelled(output.stdout)).toEqual(expected(v));
      }),
      { seed: 3, numRuns: 35, examples },
    );
    expect(readdirSync(workdir)).toEqual([]);
  });

  test('the script that a gate shows does what the real one does', async () => {
    await fc.assert(
      fc.property(strings, async (v) => {
        const shown = showScript(await render(scriptOf(contexts), { v }, shell));
        const env = { PATH: process.env.PATH, LANG: 'C.UTF-8' };
        const stdout = execFileSync(shell, ['-ec', shown], {
          cwd: workdir,
          env,
          encoding: 'utf8',
          stdio: ['ignore', 'pipe', 'pipe'],
        });
        expect(labelled(stdout)).toEqual(expected(v));
      }),
      { seed: 4, numRuns: 15, examples },
    );
  });

  test('a value that can only be a whole number may be computed with', async () => {
    const source = `n={{ len .Input.list }}; echo $(( {{ .Index }} * 2 + n )) "$(({{ .Index }}+1))" $(( $(echo {{ .Index }}) ))
      sh -c 'echo $(( {{ .Index }} + 1 ))'`;
    const { output } = await run(source, { shell, input: { list: ['a', 'b'] } });
    expect(output.stdout).toBe('16 8 7\n8\n');
  });

  test('a value of 1 MiB arrives whole', async () => {
    const v = "a'\n$é\\ ".repeat(131_072);
    const source = `printf %s {{ .Input.v }} | cksum; cat <<'EOF' | cksum\n{{ .Input.v }}\nEOF`;
    const { output } = await run(source, { shell, input: { v } });
    expect(output.stdout).toBe(
      [v, `${v}\n`].map((input) => execFileSync('cksum', { input, encoding: 'utf8' })).join(''),
    );
  });

  test('code longer than one argument may be still runs, and stops at its first failure', async () => {
    const source = `{{ range 20000 }}x={{ . }}\n{{ end }}echo "$x"; false; echo on`;
    expect((await run(source, { shell })).output).toMatchObject({ exitCode: 1, stdout: '19999\n' });
  });

  test('values reach neither the environment nor the descriptors of a child, and line numbers hold', async () => {
    const { output } = await run(': {{ .Input.v }}; env; cat <&3 || true\nno-such-command', {
      shell,
      input: { v: 'private\n\n' },
    });
    expect(output.stdout).not.toContain('private');
    expect(output.stderr).toMatch(/ 2: no-such-command/);
  });
});

test('raw splices code, and only when it is the last thing done to a value', async () => {
  const input = { code: 'echo a; echo' };
  const { output } = await run('{{ raw .Input.code }} b; {{ .Input.code | raw }} {{ printf "%s" (raw .Input.code) }}', {
    input,
  });
  expect(output.stdout).toBe('a\nb\na\necho a; echo\n');
});

test('a NUL is an error that names its action', async () => {
  await expect(render('echo {{ .Input.v }}', { v: 'a\0' })).rejects.toThrow('{{ .Input.v }} holds a NUL');
});

test('a gate shows values in their places', async () => {
  const rendered = await render('deploy {{ .Input.a }} {{ .Input.b }} "to {{ .Input.b }}"', { a: 'eu-1', b: 'a $b' });
  expect(showScript(rendered)).toBe(`deploy eu-1 'a $b' "to a \\$b"`);
});
