import type { Section } from '#core/domain/resources/documents.ts';
import { childAt, findAll, Part } from './office.ts';

/** The slides in the order in which they are shown, each with its speaker's notes. */
export function readSlides(bytes: Uint8Array): Section[] {
  const main = Part.mainOf(bytes, 'presentation');
  const slides = findAll(childAt(main.root, 'sldIdLst'), 'sldId').flatMap(({ attribs }) =>
    main.linked(attribs['r:id']),
  );
  return slides.map((slide, index) => {
    const notes = slide.linked('notesSlide').flatMap((part) =>
      findAll(part.root, 'sp')
        .filter((shape) => findAll(shape, 'ph')[0]?.attribs.type === 'body')
        .map((shape) => part.text(undefined, shape)),
    );
    return {
      title: `Slide ${index + 1} of ${slides.length}${slide.root.attribs.show === '0' ? ', hidden' : ''}`,
      text: [slide.text(), ...notes.filter(Boolean).map((text) => `Notes: ${text}`)].join('\n'),
    };
  });
}
