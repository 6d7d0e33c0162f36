// The little that Tencent's client imports from its own host, OpenClaw.
export const resolvePreferredOpenClawTmpDir = () => process.env.OPENCLAW_STATE_DIR
export const normalizeAccountId = (id: string) => id
export const withFileLock = (_path: string, _options: unknown, work: () => unknown) => work()
