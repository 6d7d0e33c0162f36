// While a file `busy` is in the DSH home, the journal cannot be opened, as when a virus scanner holds it.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'

export function apply() {
  const { open } = fs.promises
  fs.promises.open = async (path, ...rest) => {
    if (/queue-[\d-]+\.jsonl$/.test(path) && fs.existsSync(join(process.env.DSH_HOME, 'busy'))) {
      throw Object.assign(new Error(`EBUSY: resource busy or locked, open '${path}'`), { code: 'EBUSY' })
    }
    return open(path, ...rest)
  }
  syncBuiltinESMExports()
}
