// The yardstick: a bridge that does as little as a bridge can. Nothing on disk, no pacing, no deadlines, no splitting.
import { randomUUID } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'

export const inject = ['agents', 'agentDefaultModel', 'agentPresets']

export function apply(ctx) {
  // The plugin's own folder: at each step DSH looks for instructions in every folder above, so the depth counts.
  const cwd = join(process.env.DSH_HOME, 'wechat-queue', 'workspace')
  mkdirSync(cwd, { recursive: true })
  const more = process.env.BASELINE_MORE_TOKENS?.split(',') ?? []
  for (const token of [process.env.DSH_WECHAT_QUEUE_TOKEN.replace(/^[^:]*:/, ''), ...more]) serve(ctx, cwd, token)
}

/** One login, with a conversation of its own. */
function serve(ctx, cwd, token) {
  const stopping = new AbortController()
  const headers = {
    'Content-Type': 'application/json',
    AuthorizationType: 'ilink_bot_token',
    Authorization: `Bearer ${token}`,
    'X-WECHAT-UIN': 'MQ==',
    'iLink-App-Id': 'bot',
    'iLink-App-ClientVersion': '132105',
  }

  async function post(endpoint, fields) {
    const body = JSON.stringify({ ...fields, base_info: { channel_version: '2.4.9' } })
    const url = `${process.env.BASELINE_URL}/ilink/bot/${endpoint}`
    return (await fetch(url, { method: 'POST', headers, body, signal: stopping.signal })).json()
  }

  let agent
  let answer = ''
  ctx.on('session/event', (session, { type, data }) => {
    if (type !== 'assistant/message' || session.id !== agent?.id) return
    answer = data.message.content.map((block) => block.text ?? '').join('')
  })

  async function ask(text) {
    if (text === '/new') agent = undefined
    if (text === '/new') return '新对话'
    agent ??= await createAgent()
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source: { kind: 'user' } })
    await agent.whenIdle()
    return answer
  }

  async function createAgent() {
    const setup = async (agentCtx) => void (await ctx.agentPresets.mount(agentCtx, 'standard'))
    const agentOptions = ctx.agentDefaultModel.currentSelection()
    return (await ctx.agents.create({ sessionId: randomUUID(), meta: { cwd }, agentOptions, setup })).agent
  }

  function send({ from_user_id, context_token }, text) {
    const address = { from_user_id: '', to_user_id: from_user_id, client_id: randomUUID(), context_token }
    const item_list = [{ type: 1, text_item: { text } }]
    return post('sendmessage', { msg: { ...address, message_type: 2, message_state: 2, item_list } })
  }

  async function run() {
    // The next turn does not wait for the last one's send.
    let turns = Promise.resolve()
    let sends = Promise.resolve()
    for (let cursor = ''; ;) {
      const { msgs = [], get_updates_buf } = await post('getupdates', { get_updates_buf: cursor })
      cursor = get_updates_buf || cursor
      for (const message of msgs) {
        const { text } = message.item_list[0].text_item
        if (text === '/stop') {
          agent.cancel(Object.freeze({ kind: 'user' }))
          continue
        }
        const turn = (turns = turns.then(() => ask(text)))
        sends = sends.then(async () => send(message, (await turn) || 'stopped')).catch(report)
      }
    }
  }

  const report = (error) => stopping.signal.aborted || console.error(error)
  ctx.effect(() => {
    run().catch(report)
    return () => stopping.abort()
  })
}
