// The `.env` in DSH's home. DSH does not start if that file sets a variable which it takes only from the environment.
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readText } from '../store/files.ts'

/** Later hosts allow these in their home's file: the proxy's from 0.1.3. */
const REFUSED_BY_OLDER = /^((HTTPS?|ALL|NO)_PROXY|DEEPSEEK_(SEARCH_)?BASE_URL)$/i

const REFUSED_BY_ALL = [
  /^(DSH|XDG|DYLD|BASH_FUNC)_/i,
  /^(PATH|HOME|USERPROFILE|SHELL|ENV|BASH_ENV|(SHELL|BASH)OPTS|EDITOR|VISUAL|PAGER|BROWSER)$/i,
  /^(NODE_(OPTIONS|PATH)|LD_(PRELOAD|LIBRARY_PATH|AUDIT))$/i,
  /^((PERL5|RUBY)(OPT|LIB)|PYTHON(STARTUP|PATH|HOME)|(JAVA_TOOL|_JAVA|JDK_JAVA)_OPTIONS)$/i,
  /^(GIT_(SSH(_COMMAND)?|EXTERNAL_DIFF|PAGER|EDITOR|CONFIG_(GLOBAL|SYSTEM|COUNT))|(GIT|SSH)_ASKPASS)$/i,
  /^(NODE_(EXTRA_CA_CERTS|TLS_REJECT_UNAUTHORIZED)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/i,
]

export interface EnvFile {
  path: string
  values: NodeJS.Dict<string>
}

export async function readEnvFile(dshHome: string): Promise<EnvFile> {
  const path = join(dshHome, '.env')
  return { path, values: parseEnv((await readText(path).catch(() => undefined)) ?? '') } // DSH could not read it either.
}

/** The names in the file that keep every DSH from starting, and those that stop only an older one. */
export function refusedNames({ values }: EnvFile): { byAll: string[]; byOlder: string[] } {
  const names = Object.keys(values)
  return {
    byAll: names.filter((name) => REFUSED_BY_ALL.some((pattern) => pattern.test(name))),
    byOlder: names.filter((name) => REFUSED_BY_OLDER.test(name)),
  }
}
