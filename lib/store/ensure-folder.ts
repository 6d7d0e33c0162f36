import { mkdir, stat } from 'node:fs/promises'

/** Makes a folder and its parents unless it exists. A plain `mkdir` of a Windows drive's root fails with `EPERM`. */
export async function ensureFolder(path: string, mode?: number): Promise<void> {
  try {
    await mkdir(path, { recursive: true, mode })
  } catch (error) {
    const existing = await stat(path).catch(() => undefined) // The error of `mkdir` says more.
    if (!existing?.isDirectory()) throw error
  }
}
