import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import node from 'eslint-plugin-n'
import ts from 'typescript-eslint'

/** The folders of lib/, lowest first. Each may import only those before it. */
const LAYERS = [
  'store',
  'text',
  'protocol',
  'journal',
  'outbox',
  'prompts',
  'dsh',
  'wechat',
  'people',
  'replies',
  'queue',
  'commands',
  'inbound',
  'report',
  'app',
  'panel',
]
/** Folders that may import less than that, or stand beside the layers. */
const NARROWER = {
  text: [],
  protocol: ['store'],
  journal: ['store'],
  cli: ['store', 'text', 'protocol', 'journal', 'report'],
  welink: [],
}
const FOLDERS = [...new Set([...LAYERS, ...Object.keys(NARROWER)])]

const anyOf = (names) => `^(\\.\\./)+(${names.join('|')})(/|\\.ts$)`

function importRule(folder) {
  const allowed = NARROWER[folder] ?? LAYERS.slice(0, LAYERS.indexOf(folder))
  const barred = ['index', ...FOLDERS.filter((name) => name !== folder && !allowed.includes(name))]
  const patterns = [
    { regex: anyOf(barred), message: `Imports run one way: see what lib/${folder} may use in eslint.config.js.` },
    { regex: '^@deepseek-ai/', allowTypeImports: true, message: 'The bundle cannot load DSH packages.' },
  ]
  if (folder !== 'app' && folder !== 'panel') {
    patterns.push({ regex: anyOf(['config']), allowTypeImports: true, message: 'Only its types may be used.' })
  }
  return { files: [`lib/${folder}/**`], rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] } }
}

export default defineConfig(
  { ignores: ['dist', '.demo', '**/node_modules'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off' } },
  {
    files: ['lib/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
    },
  },
  {
    // The bundle runs on DSH's Node, which may be older than the one whose types are installed.
    files: ['lib/**/*.ts'],
    ignores: ['lib/panel/client/**'],
    plugins: { n: node },
    languageOptions: { globals: node.configs['flat/recommended-module'].languageOptions.globals },
    rules: {
      'n/no-unsupported-features/node-builtins': [
        'error',
        { version: '^22.19.0 || >=24.0.0', allowExperimental: true },
      ],
    },
  },
  { files: ['test/**', 'tools/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  {
    files: ['test/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
          message: 'Await it, or the test ends before the property is checked.',
        },
      ],
    },
  },
  FOLDERS.map(importRule),
)
