import type { Host, SessionHeader } from './host.ts'

/** The bridge starts every guest's session id with this, so a guest is known even while the bridge is off. */
const GUEST_PREFIX = 'wechat-guest-'

type Owner = 'owner' | 'guest' | 'unknown'

function trace(header: SessionHeader, find: (id: string) => SessionHeader | undefined): Owner {
  const line = new Set([header.id])
  let oldest: SessionHeader | undefined = header
  while (oldest?.parentSession !== undefined && !line.has(oldest.parentSession)) {
    line.add(oldest.parentSession)
    oldest = find(oldest.parentSession)
  }
  if ([...line].some((id) => id.startsWith(GUEST_PREFIX))) return 'guest'
  return oldest ? 'owner' : 'unknown'
}

/** Whose session this is, as far as the agents that are running show. */
export function ownerByLiveAgents(host: Host, header: SessionHeader): Owner {
  return trace(header, (id) => host.agents.get(id)?.session.header)
}

/** Also reads stored sessions. A subagent whose ancestors cannot be traced is taken for a guest's. */
export async function isOwners(host: Host, header: SessionHeader): Promise<boolean> {
  const live = ownerByLiveAgents(host, header)
  if (live !== 'unknown') return live === 'owner'
  const records = (await host.get('sessionQuery')?.listSessions()) ?? []
  const stored = new Map(records.map((record) => [record.header.id, record.header]))
  const owner = trace(header, (id) => stored.get(id))
  // Anything else with a parent is a fork, which only the owner can make.
  return owner === 'owner' || (owner === 'unknown' && header.origin !== 'subagent')
}
