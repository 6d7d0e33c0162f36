import { fenced, lines, numbered, span } from './format.ts'
import type { zh } from './zh.ts'

const time = (ms: number): string => span(ms, ['s', 'min', 'h'])
const count = (number: number, one: string, many = `${one}s`): string => `${number} ${number === 1 ? one : many}`
const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)
const RETRY = 'Send /retry to try again.'
const BACK_HOME = 'so you are back in your own conversation. Send /retry to run it here, or /sessions to pick another.'

export const en: typeof zh = {
  subject: {
    quoted: (excerpt) => `“${excerpt}”`,
    attachment: 'your attachment',
    agentTurn: 'the background task',
  },
  step: {
    waiting: 'being handed to the agent',
    behindDesktop: 'waiting for a task at the desktop',
    behindAgent: 'waiting for a background task',
    thinking: 'thinking',
    writing: 'writing the answer',
    person: 'waiting for your reply',
    running: (name) => `running ${name}`,
  },
  answer: {
    empty: 'Done.',
    truncated: '(The answer hit the model’s length limit. Send “go on” for the rest.)',
    fileSkipped: (name, source, why) => `⚠️ ${name} was not sent: ${why}. It is at ${source}`,
    skipReason: {
      'too-large': 'it is too large',
      empty: 'it is empty',
      unreadable: 'it cannot be read',
      'not-deliverable': 'it is not in the deliverables folder',
    },
  },
  outbox: {
    budgetSpent: '(WeChat’s send limit is reached. Anything more waits for your next message, such as /next.)',
    partSetAside:
      '⚠️ WeChat refused part of an answer, so it was set aside. Send /next to try again, or read it in DSH on the computer.',
    fileNotSent: (name, source) => `⚠️ ${name} could not be sent to WeChat. It is on the computer at ${source}`,
  },
  notice: {
    failed: (subject, advice) => `⚠️ ${capital(subject)} did not finish. ${advice}`,
    goOn: '“go on”',
    advice: {
      QUOTA: 'The model account’s balance is empty. Top it up, then send /retry.',
      AUTH: 'The model’s API key was rejected. Replace it in DSH’s settings on the computer, then send /retry.',
      MISSING_CREDENTIAL:
        'No API key is set for the model. Add one in DSH’s settings on the computer, then send /retry.',
      RATE_LIMIT: 'The model service is limiting requests. Send /retry in a little while.',
      SERVER: 'The model service is having trouble. Send /retry in a little while.',
      TRANSPORT: 'The computer cannot reach the model service. Check its network, then send /retry.',
      CONTEXT_WINDOW_EXCEEDED: 'The conversation is too long. Send /compact to shrink it, or /new to start afresh.',
      UNSUPPORTED_CONTENT:
        'The conversation holds something this model cannot read, such as an image. Send /new to start afresh.',
      BLOCKED: `DSH or one of its plugins blocked it; have a look on the computer. ${RETRY}`,
      OWN_SESSION_LOST: `The conversation could not be opened, so a new one has begun. ${RETRY}`,
      SESSION_MISSING: `The bound session was deleted, ${BACK_HOME}`,
      SESSION_ARCHIVED: `The bound session was archived, ${BACK_HOME}`,
      SESSION_UNREADABLE: `The bound session cannot be opened, ${BACK_HOME}`,
      SESSION_LOCKED: 'Another DSH has this conversation open. Close it there and send /retry, or send /new.',
      INTERRUPTED_TOO_OFTEN: 'DSH was interrupted again and again while working on it. Send /retry to carry on.',
      COMMAND_IN_FLIGHT:
        'DSH was interrupted while running it, so it may or may not have taken effect. Send /retry to run it again.',
      JOURNAL_GAP:
        'Its record on the computer is damaged, so it may or may not have run. Send it again if you need it.',
      QUEUE_FULL: 'Too many messages are waiting. Send it later, or clear the queue with /stop all.',
      OWNER_ONLY: 'Only the owner can use this command.',
      DESKTOP_ONLY: 'This command only works on the computer.',
      ENOSPC: 'The computer’s disk is full. Free some space and send it again.',
    },
    toolOutcomeUnknown: (calls) =>
      `DSH was interrupted during the step below. It may or may not have taken effect, so it was not run again:\n${fenced(calls)}\nSend /retry to carry on.`,
    commandRefused: (text) => `DSH says: ${text}`,
    otherError: (detail) => `Something went wrong (${detail}). ${RETRY}`,
    unsupported: '⚠️ This kind of message cannot be read. Send text, voice, a picture, a video or a file.',
    deliverTimeout: (subject) =>
      `⏱ ${capital(subject)} timed out before the agent took it, and was withdrawn. ${RETRY}`,
    silenceTimeout: (subject, ms) => `⏱ ${capital(subject)} timed out after ${time(ms)} without activity. ${RETRY}`,
    turnTimeout: (subject, ms) =>
      `⏱ ${capital(subject)} timed out at the limit of ${time(ms)}. Send “go on” to continue.`,
    stoppedAtDesktop: (subject) => `⏹ ${capital(subject)} was stopped on the computer. ${RETRY}`,
    history: (number) =>
      `Skipped ${count(number, 'old message')} from before this connection. Send again whatever you still need.`,
    abandoned: 'The conversation stopped responding, so a new one has begun. The old one is still on the computer.',
    archived: 'The conversation was archived, so a new one has begun.',
    progress: (ms, step) => `⏳ Still working after ${time(ms)}: ${step}. Send /stop to stop.`,
    desktopBusy: '⏳ This session is busy at the desktop, and your message is next. Send /stop to withdraw it.',
    diskFault: (code) =>
      `⚠️ The computer’s disk cannot be written (${code}) and may be full. Messages and answers are waiting, and will resume once there is room.`,
    ownerUnset: (id) =>
      `No owner is set, so this message was not handled. If this is your computer, add this line under the wechat-queue config in cordis.patch.yml, then write again:\n${fenced(`owner: ${JSON.stringify(id)}`)}`,
  },
  prompt: {
    approval: (tool, subject, reason, ms) =>
      lines(
        `🔐 The agent needs your approval to run ${tool}:`,
        subject && fenced(subject),
        reason && `Reason: ${reason}`,
        `/yes allows it, /no refuses. No reply in ${time(ms)} refuses too.`,
      ),
    cutShort: '(Too long to show whole. Refuse if you need to see it all.)',
    question: (text, options, several) =>
      options.length === 0
        ? `❓ ${text}\n\nJust reply with your answer.`
        : `❓ ${text}\n\n${numbered(options)}\n\nReply with ${several ? 'one or more numbers (like 1,3)' : 'a number'}, or in your own words.`,
    plan: (plan, options) =>
      `📋 Please review this plan:\n\n${plan}\n\n${numbered(options)}\n\nReply with a number, or say what to change.`,
    planOptions: { approve: 'Approve', revise: 'Keep planning' },
    approved: '✅ Approved.',
    refused: 'Refused.',
    nonePending: 'Nothing is waiting for your approval.',
    answerInWords: 'The agent is waiting for an answer to its question. Reply with a number or in words.',
    decideFirst: 'That message is queued. The agent still needs your decision: /yes or /no.',
    answerFirst: 'That message is queued. The agent still needs your answer, as a number or in words.',
    wordsNotPassed: 'The words after /no were not passed on. Send them by themselves if the agent needs them.',
    approvalUndelivered: (tool) =>
      `The agent asked to run ${tool}. The request could not be sent to you, so it was refused.`,
    questionUndelivered: 'The agent had a question that could not be sent to you whole, and has been told so.',
    approvalLapsed: (tool) => `No approval came, so ${tool} was refused.`,
    questionLapsed: 'No answer came, and the agent has been told so.',
  },
  command: {
    ownerOnly: 'Only the owner can use this command.',
    takesNothing: (name) =>
      `/${name} takes nothing after it, so nothing was done. Send /${name} by itself, then the rest.`,
    stopped: (subject) => `⏹ Stopped ${subject}.`,
    cancelled: (subject) => `Withdrew ${subject}.`,
    stoppedAll: (number) =>
      number > 0 ? `⏹ Stopped everything: ${count(number, 'message')}.` : '⏹ Stopped the background task.',
    stillWaiting: (number) => `${number} more in the queue.`,
    setAside: '⏹ The rest is set aside. Send /next if you want it.',
    nothingToStop: 'Nothing is running.',
    nothingHeld: 'No replies are waiting.',
    nothingToRetry: 'There is nothing to retry.',
    queue: (items, more) =>
      lines(
        'Waiting:',
        numbered(items),
        more > 0 && `…and ${more} more`,
        '\nSend /cancel and a number to withdraw one.',
      ),
    queueEmpty: 'Nothing is waiting.',
    cancelWhich: 'Send /queue to see the queue, then /cancel and its number.',
    cancelTooLate: 'That message is no longer waiting. To stop the running one, send /stop.',
    fresh: 'Started a new conversation.',
    sessions: (items) => `Recent sessions:\n${numbered(items)}\n\nSend /sessions and a number to continue one.`,
    sessionMarks: { running: 'running', current: 'current' },
    noSessions: 'There are no sessions on the computer yet.',
    noSuchSession: 'No such session. Send /sessions for the list, then /sessions and a number.',
    sessionArchived: 'That session is archived and cannot be continued. Send /sessions to pick another.',
    bound: (title) => `Now in “${title}”: your messages go to that session. Send /unbind to leave it.`,
    unbound: 'Back in your own WeChat conversation.',
    notBound: 'You are already in your own WeChat conversation.',
    exchange: (asked, answered) => lines(asked && `You: ${asked}`, answered && `Agent: ${answered}`),
    noHistory: 'Nothing has been said in this conversation yet.',
    historyUsage: (most) => `Give a number from 1 to ${most}, like /history 5.`,
  },
  setting: {
    model: 'Model',
    preset: 'Preset',
    cwd: 'Directory',
    show: (name, value, choices, command) =>
      lines(
        `${name}: ${value}`,
        choices.length > 0 && `\nChoices:\n${numbered(choices)}\n\nSend /${command} and a number or name to switch.`,
      ),
    unknown: (given) => `There is no “${given}”, so nothing has changed.`,
    changed: (name, value) => `${name} is now ${value}.`,
    needsFresh: 'That needs a new conversation, so one has begun.',
    boundKeepsOwn: 'The bound session keeps its own settings. This one is for your own conversation, after /unbind.',
    cwdUsage: 'Send /cwd and a path to change it, which starts a new conversation.',
    noSuchFolder: (path) => `The computer has no such folder, so nothing has changed: ${path}`,
    prompt: (text) =>
      text
        ? `Standing instructions:\n${text}\n\nSend /prompt clear to remove them.`
        : 'There are no standing instructions. To set them, send /prompt and your text.',
    promptSet: 'Standing instructions saved. They apply from your next message.',
    promptCleared: 'Standing instructions removed.',
    promptIgnored: 'Note that the minimal preset does not read them.',
  },
  guest: {
    trusted: (id) =>
      `${id} is now a guest.\n⚠️ A guest’s agent can read files on this computer, DSH’s keys and the message journal among them, so add only people you trust. Also, WeChat currently seems to deliver messages only from the person who scanned the code.`,
    distrusted: (id) => `${id} is no longer a guest, and their unfinished messages were stopped.`,
    usage: (command) => `Give the whole user id, like /${command} abc@im.wechat. /trustlist shows recent senders.`,
    isOwner: 'That is your own id.',
    notGuest: (id) => `${id} is not a guest. /trustlist shows who is.`,
    list: (guests, refused) =>
      lines(
        guests.length > 0 ? lines('Guests:', ...guests) : 'There are no guests.',
        refused.length > 0 && lines('\nRecently refused:', ...refused),
      ),
  },
  status: {
    idle: '✅ Idle',
    running: (subject, ms, step) => `▶️ ${capital(subject)}, for ${time(ms)}: ${step}`,
    waitsAtDesktop: 'The session is waiting for an approval or an answer at the desktop',
    waiting: (number) => `Waiting: ${number}`,
    held: (number) => `Replies held: ${number}`,
    aside: (number) => `Set aside: ${number}; send /next for them`,
    unconfirmed: (number) => `⚠️ WeChat left the last ${count(number, 'reply', 'replies')} unconfirmed`,
    gaps: '⚠️ The journal has damaged lines; see the log',
    connection: {
      connecting: 'Connection: connecting',
      connected: 'Connection: good',
      offline: 'Connection: down',
      'logged-out': 'Connection: logged out; scan again in DSH',
      conflict: 'Connection: another program is using this bot',
    },
    ownConversation: 'Conversation: your own',
    boundConversation: (title) => `Conversation: “${title}” on the desktop`,
    fact: (name, value) => `${name}: ${value}`,
  },
  help: {
    intro: 'Just write, and your messages are handled in order. Commands:',
    native: (names) => `DSH’s own: ${names.join(' ')}`,
    commands: {
      stop: 'stop the current task; /stop all clears the queue too',
      status: 'what is going on',
      new: 'start a new conversation',
      retry: 'run the last unfinished message again',
      next: 'get the replies that are held',
      queue: 'list the queue',
      cancel: 'N: withdraw a queued message',
      yes: 'approve',
      no: 'refuse',
      sessions: 'list desktop sessions; add N to continue one',
      current: 'which conversation this is',
      unbind: 'back to your own conversation',
      history: 'the last exchanges',
      model: 'show or switch the model',
      cwd: 'show or change the directory',
      preset: 'show or switch the preset',
      prompt: 'show or set standing instructions',
      trust: 'ID: add a guest (who can read your files)',
      distrust: 'ID: remove a guest',
      trustlist: 'list the guests',
      help: 'this list',
    },
  },
  sidebar: { owner: 'WeChat', guest: 'WeChat guest' },
  startup: {
    badValue: (key, value, allowed) => `The setting ${key} cannot be ${value}. Allowed: ${allowed}.`,
    unknownKey: (key, value, keys) =>
      `There is no setting ${key} (given as ${value}). ${keys.length === 1 ? `Did you mean ${keys.join()}?` : `The settings are: ${keys.join(', ')}.`}`,
    mendConfig: 'Fix the wechat-queue config in the profile’s cordis.patch.yml; it applies as soon as you save.',
    allowed: {
      mapping: 'one “name: value” per line, with a plain colon and a space after it',
      flag: 'true or false',
      text: 'text',
      folder:
        'a writable folder, as an absolute path or one that begins with ~/; a Windows path must not be in double quotes',
      url: 'an https:// address, or an http:// address on this computer',
      user: 'a WeChat user id, like abc@im.wechat',
      users: 'a list of WeChat user ids, like [abc@im.wechat]',
      range: (least, most) => `a whole number from ${least} to ${most}`,
    },
    locked: 'Another DSH is using this data folder. This one takes over when that one quits.',
    newerFormat: (path) =>
      `${path} was written by a newer release of the plugin and was left untouched. Upgrade the plugin.`,
    damagedFile: (path) => `${path} is damaged and was left untouched. Repair it or move it away, then start again.`,
    other: (detail) => `The WeChat bridge could not start: ${detail}`,
  },
}
