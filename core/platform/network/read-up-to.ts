/** The bytes of a stream, which is abandoned once they pass `limit`: what is given is then longer than that. */
export async function readUpTo(stream: AsyncIterable<Uint8Array>, limit: number): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of stream) {
    pieces.push(piece);
    if ((bytes += piece.length) > limit) break;
  }
  return Buffer.concat(pieces);
}
