import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { readConfig } from '../config.ts'
import { servePanel } from '../dsh/panel-channel.ts'
import type { Answer } from './api.ts'
import { STARTUP_ERROR_FILE } from '../report/health.ts'
import { faultOf } from '../store/errors.ts'
import { FOLDER_MODE, replaceFile } from '../store/files.ts'
import { Log } from '../store/log.ts'
import { WORDING } from '../text/wording/index.ts'

/** Says why the plugin did not load, in each of the panel and the data folder that can be reached. Never rejects. */
export async function explainLoadFailure(ctx: Context, folder: string, config: unknown, error: unknown): Promise<void> {
  const log = new Log(folder)
  const { message } = faultOf(error)
  const answer: Answer = { refusal: 'not-loaded', detail: message }
  const inPanel = (): void => servePanel(ctx, log, () => Promise.resolve(answer))
  const onDisk = async (): Promise<void> => {
    await mkdir(folder, { recursive: true, mode: FOLDER_MODE })
    log.error('plugin not loaded', error)
    const { startup } = WORDING[readConfig(config, folder).config.language]
    await replaceFile(join(folder, STARTUP_ERROR_FILE), `${startup.other(message)}\n`)
  }
  await Promise.allSettled([Promise.resolve().then(inPanel), onDisk()])
}
