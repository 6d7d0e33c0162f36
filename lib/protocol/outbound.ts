export const ITEM_TYPE = { text: 1, image: 2, voice: 3, file: 4, video: 5 } as const

export interface UploadedMedia {
  encrypt_query_param: string
  aes_key: string
  encrypt_type: 1
}

/** The content of one bubble, as it goes on the wire. Plain JSON, so that it can be journaled. */
export type OutboundItem =
  | { type: typeof ITEM_TYPE.text; text_item: { text: string } }
  | { type: typeof ITEM_TYPE.image; image_item: { media: UploadedMedia; mid_size: number } }
  | { type: typeof ITEM_TYPE.file; file_item: { media: UploadedMedia; file_name: string; len: string } }
  | { type: typeof ITEM_TYPE.video; video_item: { media: UploadedMedia; video_size: number } }

export function textItem(text: string): OutboundItem {
  return { type: ITEM_TYPE.text, text_item: { text: text.toWellFormed() } }
}
