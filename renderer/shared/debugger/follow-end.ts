/** Keeps a scroller at its end as its first child grows, except while the user has scrolled up. Gives the way to stop. */
export function followEnd(scroller: Element): () => void {
  let following = true;
  let top = scroller.scrollTop;
  const onScroll = (): void => {
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 8;
    following = isAtEnd || (following && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  };
  const observer = new ResizeObserver(() => following && scroller.scrollTo({ top: scroller.scrollHeight }));
  observer.observe(scroller);
  if (scroller.firstElementChild) observer.observe(scroller.firstElementChild);
  scroller.addEventListener('scroll', onScroll, { passive: true });
  return () => {
    observer.disconnect();
    scroller.removeEventListener('scroll', onScroll);
  };
}
