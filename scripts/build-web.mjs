import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const page = join(root, 'src/web/page');
const out = join(root, 'dist/web');

/** Bundles the page, with its libraries and fonts, into dist/web. */
export async function buildWeb() {
  await rm(out, { recursive: true, force: true });
  await mkdir(out, { recursive: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'styles/main.css', 'icon.svg'].map((file) => join(page, file)),
    outdir: join(out, 'assets'),
    entryNames: '[name]-[hash]',
    publicPath: '/assets',
    loader: { '.woff2': 'file', '.svg': 'copy' },
    target: ['chrome120', 'firefox121', 'safari17.4'],
    format: 'esm',
    bundle: true,
    minify: true,
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
  });

  const outputs = Object.keys(metafile.outputs).map((path) => basename(path));
  const hashed = (_, name, extension) =>
    `/assets/${outputs.find((file) => file.startsWith(`${name}-`) && file.endsWith(extension))}`;
  const html = await readFile(join(page, 'index.html'), 'utf8');
  await writeFile(join(out, 'index.html'), html.replaceAll(/\/assets\/(\w+)(\.\w+)/g, hashed));
  await writeFile(join(out, 'LICENSES.txt'), await licences(Object.keys(metafile.inputs)));
}

/** The licences of the bundled packages, which must travel with their code. */
async function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map(async (folder) => {
    const file = (await readdir(join(root, folder))).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split('node_modules/').at(-1)}\n\n${await readFile(join(root, folder, file), 'utf8')}`;
  });
  return (await Promise.all(texts)).join(`\n${'-'.repeat(80)}\n`);
}
