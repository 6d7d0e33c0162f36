/** What the journal keeps of a message besides its text. The fields are a stored format: see docs/journal.md. */

/** A file that came with a message, or the reason why it did not. */
export interface AttachedFile {
  kind: 'image' | 'voice' | 'file' | 'video'
  name?: string
  size?: number
  ref?: string
  path?: string
  mediaType?: string
  undecoded?: true
  problem?: string
}

/** What a message holds besides its text, once that has been fetched and looked up. */
export interface Extras {
  spoken?: true
  files?: AttachedFile[]
  /** The audio of transcribed speech, as far as it could be fetched at once. */
  recordings?: AttachedFile[]
  /** How many items of the message are of a type that we cannot read. */
  unknownItems?: number
  /** An empty quote is one whose original is not known. `session` is where a quoted bubble came from. */
  quote?: { text?: string; files?: AttachedFile[]; session?: string }
  /** What a number in a command meant when the command arrived. */
  argument?: string
  /** The other conversation that holds the goal which a command is about. */
  session?: string
}

/** All that the agent is told of one message. */
export interface Material extends Extras {
  text: string
}
