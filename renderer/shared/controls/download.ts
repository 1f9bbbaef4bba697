/** Offers `data` as a file to save. */
export function download(name: string, data: BlobPart): void {
  const link = document.createElement('a');
  link.download = name;
  link.href = URL.createObjectURL(new Blob([data], { type: 'application/octet-stream' }));
  link.click();
  URL.revokeObjectURL(link.href);
}
