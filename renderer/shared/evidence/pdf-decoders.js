// pdf.js imports the decoders of scanned pages as `<folder>/<fixed name>`, and the build renames every file. So this
// module stands in for the folder: its address lists where each decoder is, and ends in the name that was asked for.
const query = new URL(import.meta.url).searchParams;

export default (await import(query.get(query.get('name')))).default;
