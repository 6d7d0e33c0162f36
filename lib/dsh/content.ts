import { readFile, stat } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { AgentInput, ImageProblem } from './types.ts'
import { retrying } from '../store/retry.ts'
import { need, type Block, type ModelChoice } from './services.ts'
import { takesImages } from './models.ts'

const MOST_IMAGES = 20
/** Above what any host takes; a larger file is not even read. */
const LARGEST_IMAGE_BYTES = 20 * 1024 * 1024

const REASONS: Record<ImageProblem, string> = {
  'text-only': 'this model takes no images',
  refused: 'DSH refuses its size or format, or there are too many',
}

export interface Content {
  blocks: Block[]
  imageProblem?: ImageProblem
}

/** A message's text with the pictures that the model can be shown, and a note on the others. */
export async function contentOf(ctx: Context, model: Partial<ModelChoice>, input: AgentInput): Promise<Content> {
  const { text, images } = input
  // One image block ruins a session for a model that takes none.
  const canSee = images.length > 0 && (await takesImages(ctx, model))
  const shown: Block[] = []
  const unseen: string[] = []
  for (const image of images) {
    const block = canSee && shown.length < MOST_IMAGES ? await imageBlock(ctx, image) : undefined
    if (block) shown.push(block)
    else unseen.push(JSON.stringify(image.name))
  }
  if (unseen.length === 0) return { blocks: [{ type: 'text', text }, ...shown] }
  const imageProblem = canSee ? 'refused' : 'text-only'
  const note = `[You cannot see ${unseen.join(', ')}: ${REASONS[imageProblem]}. Do not guess at the content; tools can still work on the file.]`
  return { blocks: [{ type: 'text', text: `${text}\n${note}` }, ...shown], imageProblem }
}

async function imageBlock(ctx: Context, { path, ...facts }: AgentInput['images'][number]): Promise<Block | undefined> {
  try {
    if ((await stat(path)).size > LARGEST_IMAGE_BYTES) return undefined
    const data = await retrying(() => readFile(path))
    return { type: 'image', attachment: await need(ctx, 'attachments').saveImage({ data, ...facts }) }
  } catch {
    return undefined // The note to the model and the one to the user say so.
  }
}
