// Builds and packs the plugin. Plain JavaScript, since a git install runs it with DSH's Node, which may be older.
import { createHash } from 'node:crypto'
import { constants, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { basename, dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { build } from 'esbuild'
import { gzipSync, zipSync } from 'fflate'
import { createTar } from 'nanotar'

const USAGE = `Usage: node pack.mjs [--list | --build | --notices] [--out <folder>]

  (no option)  write the .zip and the .tgz to dist/
  --list       print what the archives hold, and write nothing
  --build      write only the bundles to dist/
  --notices    write THIRD_PARTY_NOTICES.md from what is bundled
  --out        write to this folder instead`

const root = dirname(fileURLToPath(import.meta.url))
const read = (path) => readFileSync(join(root, path))
const manifest = JSON.parse(read('package.json'))

/** Leaves Node's own modules out of a bundle, under names that no installed package can shadow. */
const builtins = {
  name: 'builtins',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[a-z_/]+$/ }, ({ path }) =>
      isBuiltin(path) ? { path: `node:${path}`, external: true } : undefined,
    ),
}

/** `debug` looks for this package at run time and does without it. A bundle must not pick up a stranger's copy. */
const noColor = {
  name: 'no-color',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^supports-color$/ }, ({ path }) => ({ path, namespace: 'absent' }))
    onLoad({ filter: /./, namespace: 'absent' }, () => ({ contents: 'module.exports = null' }))
  },
}

const forNode = {
  platform: 'node',
  format: 'esm',
  // The oldest Node that DSH runs on. The plugin lives in DSH's process, and DSH Desktop brings a Node of its own.
  target: 'node22.19',
  plugins: [builtins, noColor],
  // The bundled CommonJS packages expect these three names.
  banner: {
    js: `import { createRequire as __createRequire } from 'node:module';
var require = __createRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;`,
  },
}

const forTerminal = { ...forNode, banner: { js: `#!/usr/bin/env node\n${forNode.banner.js}` } }

/** DSH loads a panel as one classic script that hands it a CommonJS factory, and supplies React. */
const forBrowser = {
  format: 'cjs',
  target: 'es2022',
  external: ['react'],
  loader: { '.css': 'text' },
  banner: {
    js: `window.__ModuleLoader__.load({ id: ${JSON.stringify(manifest.name)}, factory(require) {
var module = { exports: {} }, exports = module.exports;`,
  },
  footer: { js: 'return module.exports } })' },
}

/** Each bundle: its source, and the esbuild options for the place where it runs. */
const BUNDLES = {
  'dist/index.js': ['lib/index.ts', forNode],
  'dist/cli.js': ['lib/cli/main.ts', forTerminal],
  'dist/client.js': ['lib/panel/client/index.tsx', forBrowser],
  'dist/welink.js': ['lib/welink/index.ts', forNode],
}

/** Files that a package loads from beside its own code. They ship whenever the package is bundled. */
const COMPANIONS = { 'node_modules/silk-wasm': 'lib/silk.wasm' }

/** Bundled packages that name a licence but ship no text to quote. */
const WITHOUT_LICENCE_FILE = ['ndjson']

/** Fields of package.json that only a checkout needs. */
const UNSHIPPED = ['scripts', 'devDependencies', 'devEngines', 'allowScripts', 'prettier', 'files']

const TAR_NAME_BYTES = 100

const modeOf = (path) => (Object.values(manifest.bin).includes(`./${path}`) ? 0o755 : 0o644)

/** Changes with any source or dependency, so that a build trusts no other build's checkpoint. */
function buildId() {
  const hash = createHash('sha256')
  for (const path of ['package.json', ...filesAt('lib').sort()]) hash.update(path).update(read(path))
  return hash.digest('hex').slice(0, 16)
}

/** Gives the files of dist/ by path, and the folders of the packages whose code is in them. */
async function bundle() {
  const files = new Map()
  const packages = new Set()
  const define = { BUILD_ID: JSON.stringify(buildId()) }
  for (const [outfile, [source, options]] of Object.entries(BUNDLES)) {
    const { outputFiles, metafile } = await build({
      entryPoints: [source],
      outfile,
      absWorkingDir: root,
      bundle: true,
      write: false,
      metafile: true,
      charset: 'utf8',
      define,
      // Unminified, a bundle names each source file in a comment; a linked node_modules must not change those names.
      preserveSymlinks: true,
      ...options,
    })
    files.set(outfile, outputFiles[0].contents)
    for (const [input, { bytesInOutput }] of Object.entries(metafile.outputs[outfile].inputs)) {
      const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0]
      if (folder && bytesInOutput > 0) packages.add(folder)
    }
  }
  for (const [folder, file] of Object.entries(COMPANIONS)) {
    if (packages.has(folder)) files.set(`dist/${basename(file)}`, read(`${folder}/${file}`))
  }
  return { files, packages }
}

function filesAt(path) {
  if (!existsSync(join(root, path))) return []
  if (!statSync(join(root, path)).isDirectory()) return [path]
  return readdirSync(join(root, path))
    .filter((name) => !name.startsWith('.'))
    .flatMap((name) => filesAt(`${path}/${name}`))
}

/** All that ships, sorted by path. The manifest's `files` decides, as it does for a git install. */
function contents(built) {
  const shipped = Object.fromEntries(Object.entries(manifest).filter(([key]) => !UNSHIPPED.includes(key)))
  const copied = manifest.files.filter((path) => !path.startsWith('dist/')).flatMap(filesAt)
  return [
    ['package.json', Buffer.from(`${JSON.stringify(shipped, null, 2)}\n`)],
    ...copied.map((path) => [path, read(path)]),
    ...built,
  ].sort(([a], [b]) => (a < b ? -1 : 1))
}

function zip(files, folder) {
  // A zip holds wall-clock time, so a local date gives the same bytes in every time zone.
  const options = { level: 9, mtime: new Date(2026, 0, 1, 12), os: 3 }
  const attrsOf = (path) => (constants.S_IFREG | modeOf(path)) * 2 ** 16
  const entries = files.map(([path, data]) => [`${folder}/${path}`, [data, { attrs: attrsOf(path) }]])
  return zipSync(Object.fromEntries(entries), options)
}

function tarball(files) {
  const entries = files.map(([path, data]) => ({
    name: `package/${path}`,
    data,
    attrs: { mode: modeOf(path).toString(8) },
  }))
  const long = entries.find(({ name }) => Buffer.byteLength(name) > TAR_NAME_BYTES)
  if (long) throw new Error(`${long.name} is longer than the ${TAR_NAME_BYTES} bytes that a tar header holds`)
  const tar = createTar(entries, { attrs: { uid: 0, gid: 0, mtime: Date.UTC(2026, 0, 1, 12) } })
  // nanotar only pads to a record, which can leave no room for the two empty blocks that end an archive.
  return gzipSync(Buffer.concat([tar, Buffer.alloc(1024)]), { level: 9, mtime: 0 })
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(read(`${folder}/package.json`))
  const texts = readdirSync(join(root, folder))
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .sort()
    .map((file) =>
      String(read(`${folder}/${file}`))
        .replace(/[ \t\r]+$/gm, '')
        .trim(),
    )
  if (texts.length === 0 && WITHOUT_LICENCE_FILE.includes(name)) {
    texts.push(
      `By ${author}. The package names its licence and ships no text of it.\nhttps://spdx.org/licenses/${license}.html`,
    )
  }
  if (texts.length === 0) throw new Error(`${name} is bundled, and has no licence file to quote`)
  const text = texts.join('\n\n')
  return `## ${name} ${version} (${license})\n\n\`\`\`text\n${text}\n\`\`\`\n`
}

function notices(packages) {
  const intro = `# Third-party notices

The bundles in \`dist/\` contain code from the packages below. \`node pack.mjs --notices\` writes this file.
`
  return [intro, ...new Set([...packages].map(noticeOf).sort())].join('\n')
}

function write(path, data) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, data)
  console.log(path)
}

async function main() {
  const flag = { type: 'boolean' }
  const options = { list: flag, build: flag, notices: flag, help: flag, out: { type: 'string' } }
  const { values } = parseArgs({ options })
  if (values.help) return console.log(USAGE)

  const { files: built, packages } = await bundle()
  const out = resolve(values.out ?? join(root, values.notices ? '.' : 'dist'))
  if (values.notices) return write(join(out, 'THIRD_PARTY_NOTICES.md'), notices(packages))
  if (values.build) return built.forEach((data, path) => write(join(out, basename(path)), data))

  const files = contents(built)
  if (values.list) return files.forEach(([path]) => console.log(path))
  const release = `${manifest.name}-v${manifest.version}`
  write(join(out, `${release}.zip`), zip(files, manifest.name))
  write(join(out, `${release}.tgz`), tarball(files))
}

await main().catch((error) => {
  // esbuild has printed its own errors already.
  if (!error.errors) console.error(error.message)
  if (error.code?.startsWith('ERR_PARSE_ARGS')) console.error(`\n${USAGE}`)
  process.exitCode = 1
})
