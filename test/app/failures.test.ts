// The whole bridge on a fake clock, where two ordinary events meet at a bad moment.
import { writeFileSync } from 'node:fs'
import { describe, expect, it, vi } from 'vitest'
import { sessionPrefix } from '../../lib/dsh/session-ids.ts'
import { MediaError } from '../../lib/protocol/media-error.ts'
import { HOUR, journalLines, MINUTE, pass, settle } from '../support/in-process.ts'
import { simulate } from '../support/simulated-bridge.ts'
import { GUEST, OWNER, QUOTA, SimulatedLink, World } from '../support/simulation.ts'

vi.mock('../../lib/wechat/link.ts', async () => ({ Link: (await import('../support/simulation.ts')).SimulatedLink }))

async function start(catalog = {}) {
  const simulation = await simulate()
  Object.assign(simulation.world.host.catalog, catalog)
  return { ...simulation, link: SimulatedLink.current as any }
}

function sendFiles(world: World, names: string[], text: string) {
  const files = names.map((file_name) => ({ type: 4, file_item: { file_name } }))
  const item_list = [...files, { type: 1, text_item: { text } }]
  world.hand({ message_id: '1', from_user_id: OWNER, message_type: 1, create_time_ms: Date.now(), item_list })
}

/** Saving a file does work that `pass` cannot see, so the clock stands still meanwhile. */
async function until(isDone: () => unknown) {
  while (!isDone()) await settle()
}

describe('the notice of a full disk', () => {
  const NOTICE = expect.stringContaining('ENOSPC')

  it.each(['down', 'receipts-lost', 'refusing'] as const)('comes once after a network that was %s', async (network) => {
    const { world, say, shown } = await start()
    Object.assign(world, { isDiskFull: true, network })
    await say('short 1')
    world.network = 'up'
    await pass(3 * MINUTE)
    expect(shown()).toEqual([NOTICE])
    expect(world.violations).toEqual([])
  })

  it('comes when the user writes, if their sends were spent', async () => {
    const { bridge, world, say, shown } = await start()
    const notify = (message) =>
      bridge.notifier.notify({ message, files: [] }, { cwd: '/', signal: new AbortController().signal })
    await say('short 1')
    for (let send = 1; send < QUOTA; send++) {
      void notify('news')
      await pass(2000)
    }
    world.isDiskFull = true
    void notify('held')
    await pass(10_000)
    await say('/next')
    expect(shown().slice(QUOTA)).toEqual([NOTICE])
  })

  it('is dropped once there is room again', async () => {
    const { bridge, link, world, say, shown } = await start()
    const { carrier } = link
    link.carrier = undefined
    world.isDiskFull = true
    await say('short 1')
    world.isDiskFull = false
    await pass(MINUTE)
    link.carrier = carrier
    bridge.people.applyAccess()
    await pass(MINUTE)
    expect(shown()).toEqual(['w1.0'])
  })
})

describe('a command', () => {
  it('that was withdrawn while it waited for DSH changes nothing', async () => {
    const slow = Promise.withResolvers<void>()
    const { world, say, shown } = await start({
      models: () => slow.promise.then(() => [{ provider: 'p', model: 'new' }]),
    })
    await say('/model new')
    await say('/stop')
    slow.resolve()
    await pass(MINUTE)
    expect(shown()).toEqual(['Withdrew “/model new”.'])
    expect((world.host as any).preferencesOf(`${sessionPrefix('owner', OWNER)}1`).model).toEqual({})
  })

  it('that ran out of time on a full disk does not act afterwards', async () => {
    const { bridge, world, say, shown } = await start()
    world.isDiskFull = true
    await say(`/trust ${GUEST}`)
    world.isDiskFull = false
    await pass(MINUTE)
    expect(shown().at(-1)).toContain('did not finish')
    expect(bridge.view.guests().trusted.map(({ id }) => id)).toEqual([])
  })

  it.each([
    [['/trust', '/distrust'], []],
    [['/trust', '/distrust', '/trust'], [GUEST]],
  ])('acts in its order when %j arrive in one batch', async (names, guests) => {
    const { bridge, world, shown } = await start()
    for (const name of names) world.write(OWNER, `${name} ${GUEST}`)
    await pass(MINUTE)
    expect(bridge.view.guests().trusted.map(({ id }) => id)).toEqual(guests)
    expect(shown().join()).toContain('is no longer a guest')
  })

  it('that a first poll replays is to be sent again, as “go on” would not carry it out', async () => {
    const { world, shown } = await start()
    world.isFirstPoll = true
    for (const name of ['/stop', '/new']) world.write(OWNER, name, HOUR)
    await pass(MINUTE)
    expect(shown()).toEqual([expect.stringMatching(/“\/stop”.*“\/new”.*\nSend it again if you still want it\.$/s)])
  })

  it.each([
    ['/history 2', '/history'],
    ['/model new', '/model'],
  ])('that fails, like %s, does not point to /retry, which would run an older message', async (typed, name) => {
    const broken = () => Promise.reject(new Error('broken'))
    const { say, shown } = await start({ history: broken, facts: broken, models: broken })
    await say(typed)
    expect(shown()).toEqual([expect.stringContaining(`Send ${name} to try again.`)])
  })
})

it('takes no new message for history when the clock is set back after a first poll', async () => {
  const { folder, world } = await start()
  world.isFirstPoll = true
  world.write(OWNER, 'short 1', HOUR)
  await pass(1000)
  vi.setSystemTime(Date.now() - HOUR)
  world.write(OWNER, 'short 2')
  await pass(MINUTE)
  const endOf = (id: string) => journalLines(folder).findLast((line) => line.id === id).state
  expect([endOf('1'), endOf('2')]).toEqual(['stopped', 'replied'])
})

it('fetches what is still missing on a retry of a retry, and keeps what came meanwhile', async () => {
  const { folder, link, world } = await start()
  let available = ''
  link.download = async ({ name }, path) => {
    if (name !== available) throw new MediaError('not-found', 'gone')
    writeFileSync(path, name)
    return { size: name.length }
  }
  const failTurn = async (number: number) => {
    await until(() => world.runs.size === number)
    await pass(MINUTE)
  }
  sendFiles(world, ['a.txt', 'b.txt'], 'error 1')
  await failTurn(1)
  for (available of ['a.txt', 'b.txt']) {
    world.write(OWNER, '/retry')
    await failTurn(world.runs.size + 1)
  }
  const given = journalLines(folder).findLast(({ redo }) => redo).redo.materials[0].files
  expect(given?.map(({ name, problem }) => problem ?? name)).toEqual(['a.txt', 'b.txt'])
})

it('does not take the owner for a guest when a logout comes between their downloads', async () => {
  const { bridge, folder, link, setup, world } = await start()
  const open = vi.spyOn(world.host, 'open')
  const slow = Promise.withResolvers<void>()
  link.download = async (_attachment, path) => {
    await slow.promise
    writeFileSync(path, 'x')
    return { size: 1 }
  }
  sendFiles(world, ['1', '2', '3', '4', '5'], 'short 1')
  await until(() => open.mock.calls.length === 4)
  const own = `${sessionPrefix('owner', OWNER)}1`
  setup.accounts.current = undefined
  await bridge.followLogin()
  slow.resolve()
  await until(() => journalLines(folder).at(-1).state === 'queued')
  expect(open.mock.calls.map(([session]) => session)).toEqual(Array(5).fill(own))
})
