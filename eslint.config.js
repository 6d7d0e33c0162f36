import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import ts from 'typescript-eslint'

/** What each folder of lib/ may import. `types` lists the folders whose interfaces it only implements or reads. */
const layers = {
  cli: { code: ['report', 'journal', 'protocol', 'store', 'text'] },
  protocol: { code: ['store'] },
  journal: { code: ['store'] },
  welink: {},
  text: {},
  store: {},
}
const wiring = ['index', 'config']

const anyOf = (names) => `^(\\.\\./)+(${names.join('|')})(/|\\.ts$)`

function importRule(folder, { code = [], types = [] }) {
  const barred = [...Object.keys(layers), ...wiring].filter((name) => ![folder, ...code, ...types].includes(name))
  const patterns = [
    { regex: anyOf(barred), message: `Imports run one way: see what lib/${folder} may use in eslint.config.js.` },
    { regex: '^@deepseek-ai/', allowTypeImports: true, message: 'The bundle cannot load DSH packages.' },
    ...types.map((name) => ({ regex: anyOf([name]), allowTypeImports: true, message: 'Only its types may be used.' })),
  ]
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
  { files: ['test/**', 'tools/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  Object.entries(layers).map(([folder, allowed]) => importRule(folder, allowed)),
)
