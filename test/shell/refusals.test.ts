import { compileScript } from '../../src/blueprint/script';
import { marksOf } from '../blueprint/support';

const ACTION = '{{ .Input.v }}';
const compile = (script, shell: 'bash' | 'sh' = 'bash') => compileScript(script.replaceAll('§', ACTION), shell);
/** A script a line. § is the action, and ¶ a newline. */
const scripts = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().replaceAll('¶', '\n').replaceAll('ˋ', '`').replaceAll('＄', '$'));

const REFUSED = {
  'run as a command': String.raw`
    § 2>&1 | tail -n 80
    "§" a
    ./bin/§
    A=1 §
    true && { ! §; }
    echo "$(§)"
    echo ˋ§ˋ
    cat <<EOF¶$(§)¶EOF
    §=1
    §() { :; }
    sudo §
    sudo -u root -E §
    sudo --user root §
    sudo -uroot §
    /usr/bin/env A=1 §
    env -S §
    env -§ a
    exec §
    command §
    time §
    nohup nice -n 5 timeout 5 §
    xargs -n 1 §
    echo § | xargs env
    echo § | xargs -I % % a
    find . -exec § {} +
    x=§; $x
    x=§; y="a$x"; "＄{y}" b
    f() { "$1"; }; f §
    for x in a §; do $x; done
    set -- §; "$@"
    : ＄{x:=§}; $x
    a=(§); "＄{a[@]}"
    $(echo §)
    SUDO=sudo; $SUDO §
    retry() { "$@" || "$@"; }; retry §
    retry() { "$@"; }; retry sudo §
    main() { retry § a; }; retry() { "$@"; }; main
    retry() { shift; "$@"; }; retry 3 §
    retry() { set -- "$2"; "$@"; }; retry a §
    retry() { "$@" §; }; retry
    outer() { inner "$@"; }; inner() { "$@"; }; outer §
    sh -c '"$@"' sh §
    {{ if .Input.a }}echo{{ end }} §
    {{ range .Input.a }}echo {{ end }}§
    echo {{ range $v := .Input.a }}{{ with $ }}§{{ end }};{{ end }}`,
  'run as shell code': String.raw`
    eval §
    eval "echo '§'"
    \eval echo §
    builtin eval §
    trap "rm §" EXIT
    alias a=§
    source §
    . <(echo §)
    source /dev/stdin <<< §
    sh -c "echo §"
    /bin/bash -euo pipefail -c 'echo §'
    bash -c -- §
    bash § a
    "$SHELL" -c §
    sudo sh -c §
    sudo -i echo §
    su app -c "echo §"
    flock lock -c §
    watch echo §
    ssh -p 22 host echo §
    ssh host <<EOF¶echo §¶EOF
    ssh host bash -s <<< §
    docker run image sh -c "echo §"
    kubectl exec -i pod -- sh <<< §
    find . -exec sh -c 'echo §' \;
    bash <<'EOF'¶echo §¶EOF
    cat <<EOF | sh¶echo §¶EOF
    echo § | tr a b | sudo bash -s
    echo § > >(sh)
    { sh; } <<< §
    echo § | xargs sh -c
    echo § | xargs -I{} sh -c 'echo {}'
    x=§; eval "$x"
    x=§; eval 'eval $x'
    export x=§; sh -c "$x"
    x=§ sh -c 'eval "$x"'
    sh -c 'eval "$1"' sh §
    f() { echo §; }; eval "$(f)"
    f() { read -r x; eval "$x"; }; echo § | f
    while read -r x; do eval "$x"; done < <(echo §)
    exec <<< §; read; eval "$REPLY"
    printf -v x %s §; eval "$x"
    [[ § =~ (.*) ]]; eval "＄{BASH_REMATCH[1]}"
    x=§; echo "＄{x@P}"
    PS4=§; set -x
    BASH_ENV=§ bash a.sh
    ENV=§ sh -i
    SSH="ssh -p 22 $HOST"; $SSH echo §
    export RUN=eval; sudo "$RUN" §
    run=(sh -c); "＄{run[@]}" §
    x=§; code='eval $x'; eval "$code"
    x=§; name=x; eval "＄{!name}"
    retry() { "$@"; }; retry sh -c §
    retry() { "$@"; }; echo § | retry sh
    feed() { echo § | "$@"; }; feed sh
    run() { eval "$("$@")"; }; say() { echo §; }; run say
    declare -a x=§
    x=(); declare x=§
    mapfile -C § x
    {{ if .Input.a }}eval{{ else }}echo{{ end }} {{ if .Input.b }}§{{ end }}`,
  'evaluated as arithmetic': String.raw`
    echo $(( § + 1 ))
    echo "$[§]"
    (( "§" > 1 ))
    for ((i = 0; i < §; i++)); do :; done
    cat <<EOF¶$((§))¶EOF
    [[ § -eq 1 ]]
    [[ a && ! ( 1 -lt "§" ) ]]
    let x=§
    declare -i x=§
    local -ri x; x=§
    a[§]=1
    a=([§]=1)
    echo "＄{a[§]}"
    echo "＄{x:§}" 
    echo "＄{x:0:§}"
    echo $(( $(echo §) ))
    RANDOM=§
    x=§; echo $((x + 1))
    x=§; echo $((a[x]))
    x=§; echo $((a[$x]))
    x=§; (( $x ))
    x=§; [[ x -gt 1 ]]
    x=§; let y=x+1
    x=§; declare -i y=x
    x=§; a=([x]=1)
    x=§; echo "＄{a[x]}"
    x=§; y=x; z=y; echo $((z))
    declare -i n; read -r n <<< §
    x=§; unset 'a[x]'
    x=§; read -r 'a[$x]'
    x=§; printf -v 'a[x]' b
    x=§; declare 'a[x]=1'
    x=§; [[ -v a[x] ]]
    x=§; test -v 'a[$x]'
    mapfile -t a <<< §; (( a[0] ))`,
  'the name of a variable': String.raw`
    read -r §
    unset §
    export §
    declare "§=1"
    declare -n x=§
    printf -v § a
    [[ -v § ]]
    test -v §
    x=§; echo "＄{!x}"`,
  "printf's format": 'printf § a',
  'expands twice': 'echo a >&§',
  'needs a name or an operator': 'echo ＄{x§}\ncat <<§¶a¶',
  'a bound of': 'echo {1..§}',
  backticks: String.raw`echo "ˋecho \"§\"ˋ"`,
  'not a plain word': `cat <<'THE END'¶§¶THE END`,
  'quoted in different ways': `echo {{ if .Input.a }}"{{ end }}§{{ if .Input.a }}"{{ end }}`,
};

describe.each(Object.entries(REFUSED))('a value is refused, with raw suggested: %s', (reason, text) => {
  test.each(scripts(text))('%j', async (script) => {
    const start = script.indexOf('§');
    const { problems } = await compile(script);
    expect(problems).toEqual([
      { code: 'UNSAFE_SHELL', message: expect.stringContaining(reason), span: [start, start + ACTION.length] },
    ]);
    expect(problems[0].message).toContain('{{ raw .Input.v }}');
    expect((await compile(script.replace('§', '{{ raw .Input.v }}'))).problems).toEqual([]);
  });
});

test.each(
  scripts(String.raw`
    test § -eq 2 || [ § -gt 1 ]
    [[ § == a* && -n § ]]
    expr § + 1
    echo eval sh § > §
    git checkout -b "§"
    sudo -u § env A=§ timeout § deploy §
    command -v §
    retry() { set -eo pipefail; for i in 1 2 3; do timeout 9 "$@" && return; done; }; retry curl §
    outer() { inner "$@"; }; inner() { "$@"; }; outer curl §
    CURL=curl; CURL="sudo $CURL -s"; $CURL §
    x=§; code='deploy "$x"'; eval "$code"
    args=(-s §); curl "＄{args[@]}"
    ENV=§ ./deploy.sh; export ENV=§
    a=(§ b); for i in "＄{!a[@]}"; do unset 'a[i]'; done
    cd § && source .venv/bin/activate && eval "$(ssh-agent -s)"
    code=$(curl -s -o /dev/null -w '%{http_code}' §); [ "$code" -eq 200 ]
    for i in $(seq 1 §); do sleep §; done; exit §
    jq --arg v § '.name = $v' a.json | tee § | wc -l
    kubectl exec § -- sh -c 'echo ok'; docker run --rm § npm test
    case § in prod|staging) make deploy TARGET=§;; *) exit 1;; esac
    python3 - § <<'PY'¶import sys; print(sys.argv[1])¶PY
    bash deploy.sh §
    bash -s -- § < deploy.sh
    echo § | bash deploy.sh
    echo § | grep bash
    echo § | xargs -n § rm
    echo § | xargs -I{} sh -c 'echo "$1"' sh {}
    find § -name § -exec rm {} \;
    ssh deploy@§ uptime
    echo § | ssh host 'cat > file'
    docker run -e A=§ image sh -c 'echo "$A"'
    f=$(mktemp); printf '%s\n' "§" > "$f"¶bash "$f" 2>&1 | tail -n 80; exit ＄{PIPESTATUS[0]}
    x=§; trap 'rm -f "$x"' EXIT
    x=§; y=1; echo $((y + ＄{#x}))
    n=$(wc -l < §); m=$(grep -c a §); echo $((n + m))
    while read -r x; do t=$(date +%s); echo "$x" $((t + 1)); done <<< §
    declare -A m; k=§; m[$k]=1; echo "＄{m[$k]}"
    read -r -p § x; export y=§ "z=§"
    printf "§"; printf -- § a; printf "a §" b
    f() { echo "$1"; }; g() { "$@"; }; f §; g true
    {{ raw .Input.command }} §
    {{ if .Input.a }}if true; then{{ end }} echo §; {{ if .Input.a }}fi{{ end }}
    constructor §; __proto__ §
    echo '${'\uFDD0'}0${'\uFDD1'}'; eval '${'\uFDD0'}0${'\uFDD1'}'; echo §`),
)('a value that stays data is allowed: %j', async (script) => {
  expect((await compile(script)).problems).toEqual([]);
});

test('a field that is merely called Index is a value like any other', async () => {
  const { problems } = await compile('{{ with .Input }}echo $(( {{ .Index }} )){{ end }}');
  expect(problems).toMatchObject([{ code: 'UNSAFE_SHELL' }]);
});

describe('a value that comes through env', () => {
  const blueprint = (env, run) => JSON.stringify({ env, steps: [{ id: 'a', run }] });

  test.each([
    ['N', 'sleep $((N * 2))'],
    ['CMD', 'eval "$CMD"'],
    ['CMD', 'copy=$CMD; $copy {{ .RunID }}'],
    ['BASH_ENV', 'true'],
  ])('is refused where it is written, if the script would run $%s: %s', async (name, run) => {
    expect(await marksOf(blueprint({ [name]: `\${HOME}/${ACTION}` }, run))).toEqual([`UNSAFE_SHELL ${ACTION}`]);
    expect(await marksOf(blueprint({ [name]: '${HOME}/{{ raw .Input.v }}' }, run))).toEqual([]);
  });

  test('is allowed where it stays data, and a fixed or inherited variable may be run', async () => {
    const env = { ENV: ACTION, N: 3, TOOL: '${TOOL}' };
    expect(await marksOf(blueprint(env, '"$TOOL" deploy "$ENV" $((N + 1))'))).toEqual([]);
  });
});

test('a refusal names the variable that carries the value', async () => {
  expect((await compile('n=§; echo $((n))')).problems[0].message).toContain('by way of $n');
});

test("sh refuses $'...', which dash reads differently", async () => {
  expect((await compile("echo $'§'", 'sh')).problems).toMatchObject([{ code: 'UNSAFE_SHELL' }]);
  expect((await compile("echo $'\\'' §", 'sh')).problems).toMatchObject([{ code: 'BAD_SCRIPT' }]);
});

test('a script that holds a value must parse, and the fault is located in the source', async () => {
  const { problems } = await compile('echo §\necho "a');
  expect(problems).toEqual([{ code: 'BAD_SCRIPT', message: expect.stringContaining('unterminated'), span: [25, 26] }]);
});

test('a script with too many branches to check is refused', async () => {
  const flags = (count) => `echo ${'{{ if .Input.a }}-a §{{ end }} '.repeat(count)}`;
  expect((await compile(flags(8))).problems).toEqual([]);
  expect((await compile(flags(500))).problems).toMatchObject([
    { code: 'BAD_SCRIPT', message: expect.stringContaining('too many') },
  ]);
});

test.each([
  ['substitutions', `${'$(echo '.repeat(5000)}§${')'.repeat(5000)}`],
  ['groups', `${'{ '.repeat(5000)}§${'; }'.repeat(5000)}`],
  ['wrappers', `${'env '.repeat(5000)}§`],
  ['evals', `${'eval '.repeat(5000)}§`],
  ['substitutions under eval', `eval '${'$(echo '.repeat(5000)}${')'.repeat(5000)}'; echo §`],
  ['variables', `A=env; A=nice; ${'$A '.repeat(5000)}§`],
  ['functions', `f() { "$@"; }; ${'f '.repeat(5000)}§`],
  ['sums', `echo $((§${'+1'.repeat(50_000)}))`],
])('deeply nested %s are refused without a crash', async (_, script) => {
  expect((await compile(script)).problems).toHaveLength(1);
});

test('references and faults of the template are reported', async () => {
  expect((await compile('echo §')).references).toMatchObject([{ root: 'input', path: [{ key: 'v' }] }]);
  expect((await compile('echo {{ .Input.v')).problems).toMatchObject([{ code: 'BAD_TEMPLATE' }]);
  expect((await compile('echo \0')).problems).toMatchObject([{ code: 'BAD_SCRIPT', span: [5, 6] }]);
});
