// Loaded into every node.exe under Wine, to make up for the ways in which Wine 8 is not Windows.
const fs = process.getBuiltinModule('node:fs')

// Wine rejects TCP keep-alive, which would fail every fetch.
process.noDeprecation = true
process.binding('tcp_wrap').TCP.prototype.setKeepAlive = () => 0

// Wine has no junctions. DSH and the rig want them only to show a home DSH's packages, which lie above each home here.
fs.symlinkSync = () => {}

// Windows refuses to make a drive's root, even with `recursive`. Wine allows it.
const { mkdir } = fs.promises
fs.promises.mkdir = (path, options) =>
  /^[a-z]:[\\/]$/i.test(path)
    ? Promise.reject(Object.assign(new Error(`EPERM: operation not permitted, mkdir '${path}'`), { code: 'EPERM' }))
    : mkdir(path, options)

process.getBuiltinModule('node:module').syncBuiltinESMExports()
