import { readAccess } from './access-file.ts'

const LONGEST_NAME = 24
const SHORT_ID_LENGTH = 6
const OWNER_WORDS = ['owner', '机主', '機主']

/** A name as someone typed it, cleaned; nothing if it is blank, too long, or passes for a number, an id or the owner. */
export function nameIn(typed: string): string | undefined {
  const name = typed
    .normalize('NFKC')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/(?!\u200d)\p{Cf}/gu, '')
    .trim()
  const isMisleading = /^\d*$|@/.test(name) || OWNER_WORDS.includes(plain(name))
  return Array.from(name).length > LONGEST_NAME || isMisleading ? undefined : name
}

/** What people are called. */
export class Names {
  readonly #byId: Map<string, string>

  constructor(names: Record<string, string>) {
    this.#byId = new Map(Object.entries(names))
  }

  /** Their name, or else a short form of their id. */
  nameOf(id: string): string {
    const [local = id] = id.split('@')
    return this.#byId.get(id) ?? (local.length > 2 * SHORT_ID_LENGTH ? `…${local.slice(-SHORT_ID_LENGTH)}` : local)
  }

  /** The one person `among` these who is meant by a name, an id, or a number in the list that was `shown`. */
  find(typed: string, among: string[] = [...this.#byId.keys()], shown = among): string | undefined {
    const wanted = plain(typed)
    if (/^\d+$/.test(wanted)) return shown[Number(wanted) - 1]
    const found = among.filter((id) => [id, this.nameOf(id)].some((each) => plain(each) === wanted))
    return found.length === 1 ? found[0] : undefined
  }

  /** Whether they are called `name`, be it with the number that `unique` once put after it. */
  isCalled(id: string, name: string): boolean {
    const present = this.#byId.get(id)
    return present === name || present?.replace(/ \d+$/, '') === name
  }

  /** `name`, with a number after it if someone other than `id` has it already. */
  unique(name: string, id: string): string {
    const taken = new Set([...this.#byId].flatMap(([other, each]) => (other === id ? [] : plain(each))))
    let candidate = name
    for (let number = 2; taken.has(plain(candidate)); number++) candidate = `${name} ${number}`
    return candidate
  }
}

/** The names in a data folder, whether or not a bridge runs. */
export async function readNames(folder: string): Promise<Names> {
  return new Names((await readAccess(folder)).names)
}

function plain(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/[\s\p{Cf}"'“”‘’「」。.]/gu, '')
    .toLowerCase()
}
