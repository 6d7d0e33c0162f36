// Runs DSH's own entry point, named by the first argument, as a child of dsh.ts.
import { flushCompileCache } from 'node:module'
import { pathToFileURL } from 'node:url'

// Windows has no SIGTERM, so the order to quit comes as a message. DSH listens only once its boot is under way.
const quit = () => process.emit('SIGTERM', 'SIGTERM') || process.exit(1)
process.on('message', quit)
// A test run that is killed must leave no DSH behind.
process.on('disconnect', quit)
process.channel.unref()

// The defaults of DSH and of the plugin name real services. A base URL that a test forgot must not reach one.
if (!process.env.RIG_ONLINE) {
  const { fetch } = globalThis
  globalThis.fetch = async (resource, options) => {
    const { hostname } = new URL(resource.url ?? resource)
    if (/^(127(\.\d+){3}|localhost|\[::1\]|)$/.test(hostname)) return fetch(resource, options)
    console.error(`The rig refused a request to ${hostname}, which is not loopback`)
    throw new TypeError('fetch failed')
  }
}

process.argv.splice(1, 1)
// The entry point awaits the whole boot, which goes on after the URL is printed and can still fail then.
await import(pathToFileURL(process.argv[1]).href)
// Node saves the cache at exit, which a killed process never reaches.
flushCompileCache()
process.send({ booted: true })
