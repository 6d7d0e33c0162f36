import { readFile, stat } from 'node:fs/promises'

const SAMPLE_RATE = 24_000
const SIGNATURE = Buffer.from('#!SILK_V3')
const WECHAT_PREFIX = Buffer.of(0x02)
// Decoding blocks the process, and a megabyte of empty frames is hours of sound. WeChat records a minute at most.
const MAX_SILK_BYTES = 2 ** 20
const MAX_DURATION_MS = 180_000

function wavHeader(dataBytes: number): Buffer {
  const header = Buffer.alloc(44)
  header.write('RIFF', 0)
  header.writeUInt32LE(36 + dataBytes, 4)
  header.write('WAVEfmt ', 8)
  header.writeUInt32LE(16, 16) // size of the format chunk
  header.writeUInt16LE(1, 20) // PCM
  header.writeUInt16LE(1, 22) // channels
  header.writeUInt32LE(SAMPLE_RATE, 24)
  header.writeUInt32LE(SAMPLE_RATE * 2, 28) // bytes a second
  header.writeUInt16LE(2, 32) // bytes a sample
  header.writeUInt16LE(16, 34) // bits a sample
  header.write('data', 36)
  header.writeUInt32LE(dataBytes, 40)
  return header
}

/** The SILK recording at `path` as a WAV; undefined if it is something else or does not decode. */
export async function silkToWav(path: string): Promise<Buffer | undefined> {
  if ((await stat(path)).size > MAX_SILK_BYTES) return undefined
  const bytes = await readFile(path)
  const silk = bytes.subarray(bytes[0] === WECHAT_PREFIX[0] ? 1 : 0)
  if (!silk.subarray(0, SIGNATURE.length).equals(SIGNATURE)) return undefined
  try {
    const { decode, getDuration } = await import('silk-wasm')
    const recording = Buffer.concat([WECHAT_PREFIX, silk])
    const duration = getDuration(recording)
    if (duration === 0 || duration > MAX_DURATION_MS) return undefined
    const { data } = await decode(recording, SAMPLE_RATE)
    return data.length > 0 ? Buffer.concat([wavHeader(data.length), data]) : undefined
  } catch {
    // A damaged recording, or a decoder that did not load: the caller keeps the raw file.
    return undefined
  }
}
