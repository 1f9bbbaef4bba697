import { sharedStart } from '#core/domain/basics/lists.ts';
import type { Image, Message, ReplyOptions } from '#core/domain/session/model.ts';

/** Under the 20 MB that the strictest vendor takes for a whole request. */
const MOST_BASE64_CHARS = 16_000_000;

/**
 * The messages with the bytes of each image that the model can take, the newest first. The model is told of each
 * that it does not get.
 */
export async function withImagesLoaded(
  messages: readonly Message[],
  maxImages: number | undefined,
  readImage: ReplyOptions['readImage'],
): Promise<readonly Message[]> {
  const load = async (image: Image): Promise<string> =>
    'base64' in image ? image.base64 : Buffer.from(await readImage!(image.hash)).toString('base64');
  const reason =
    maxImages === undefined
      ? 'this model does not take images'
      : 'newer images fill the request. Read it again to see it';

  const loaded = [...messages];
  let count = maxImages ?? 0;
  let chars = MOST_BASE64_CHARS;
  for (let at = messages.length - 1; at >= 0; at--) {
    const message = messages[at]!;
    if (!hasImages(message)) continue;
    const images: Image[] = [];
    for (const image of message.images) {
      if (count-- <= 0 || chars <= 0) break;
      const base64 = await load(image);
      if ((chars -= base64.length) > 0) images.push({ mediaType: image.mediaType, base64 });
    }
    const missing = message.images.length - images.length;
    const notice = missing > 0 && `[${missing === 1 ? 'An image is' : `${missing} images are`} not shown: ${reason}.]`;
    loaded[at] = { ...message, images, text: [message.text, notice].filter(Boolean).join('\n') };
  }
  return loaded;
}

/** By a conversation's first message: its messages as they last were, if they had no image. */
const textOnly = new WeakMap<Message, readonly Message[]>();

/** Looks only at the messages that are new since the conversation's last call. */
export function holdsImages(messages: readonly Message[]): boolean {
  const [first] = messages;
  if (!first) return false;
  if (messages.slice(sharedStart(messages, textOnly.get(first) ?? [])).some(hasImages)) return true;
  textOnly.set(first, messages.slice());
  return false;
}

function hasImages(message: Message): message is Exclude<Message, { role: 'assistant' }> & { images: Image[] } {
  return message.role !== 'assistant' && Boolean(message.images?.length);
}
